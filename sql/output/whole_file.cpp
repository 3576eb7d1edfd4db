#include "sql/output/whole_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "sql/error.hpp"

namespace aques::sql {
namespace {

/// The disk starts on each such stretch at once, so that `commit` has little left to wait for.
constexpr size_t flush_bytes = size_t{8} << 20;

}  // namespace

WholeFile::WholeFile(const std::filesystem::path& path, std::filesystem::perms permissions) : name_(path) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    check(descriptor_ >= 0);
    return;
  }
  check(!exists || ::access(path.c_str(), W_OK) == 0);
  target_ = exists ? std::filesystem::canonical(path) : path;
  draft_ = target_.parent_path() / (".aques-" + std::to_string(std::random_device()()) + ".partial");
  descriptor_ = ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       exists ? old.st_mode : static_cast<mode_t>(permissions));
  check(descriptor_ >= 0);
  if (exists) ::fchmod(descriptor_, old.st_mode);
}

WholeFile::~WholeFile() {
  ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void WholeFile::write(std::string_view bytes) {
  unflushed_bytes_ += bytes.size();
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    check(written >= 0);
    bytes.remove_prefix(written);
  }
  if (unflushed_bytes_ >= flush_bytes) {
    ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
    unflushed_bytes_ = 0;
  }
}

void WholeFile::commit() {
  if (draft_.empty()) return;
  check(::fdatasync(descriptor_) == 0 && ::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
}

void WholeFile::check(bool succeeded) const {
  if (succeeded) return;
  const std::string reason = std::generic_category().message(errno);
  throw Error("cannot write " + name_.string() + ": " + reason);
}

}  // namespace aques::sql

#include "agents/keeper/result_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <format>
#include <system_error>
#include <utility>

#include "kqml/failure.hpp"

namespace aques::agents::keeping {
namespace {

// No message names a path: the owner may be a user or a peer.
void check(bool succeeded, std::string_view verb) {
  if (succeeded) return;
  const int cause = errno;
  const bool is_full = cause == ENOSPC || cause == EDQUOT;
  throw Failure(std::format("the keeper cannot {} the result: {}", verb,
                            is_full ? "its disk is full" : std::generic_category().message(cause)),
                is_full ? "remove results that are no longer needed, with `aques result cancel`" : "");
}

}  // namespace

ResultFile ResultFile::create(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  check(descriptor >= 0, "store");
  return ResultFile(descriptor);
}

ResultFile ResultFile::open(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  check(descriptor >= 0, "read");
  return ResultFile(descriptor);
}

ResultFile::ResultFile(ResultFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

ResultFile::~ResultFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::string ResultFile::read(uint64_t offset, uint64_t bytes) const {
  std::string out(bytes, '\0');
  for (uint64_t done = 0; done < bytes;) {
    const ssize_t got = ::pread(descriptor_, out.data() + done, bytes - done, static_cast<off_t>(offset + done));
    check(got >= 0, "read");
    if (got == 0) throw Failure("the result's file is cut short");
    done += got;
  }
  return out;
}

void ResultFile::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    check(written >= 0, "store");
    bytes.remove_prefix(written);
  }
}

void ResultFile::truncate(uint64_t bytes) const {
  check(::ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0, "store");
}

void ResultFile::sync() const { check(::fsync(descriptor_) == 0, "store"); }

}  // namespace aques::agents::keeping

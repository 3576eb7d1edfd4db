#pragma once

#include <filesystem>
#include <string_view>

namespace aques::sql {

/// A file that appears whole or not at all: it is written under another name, and takes its own at `commit`.
/// A device or a named pipe cannot be replaced, and is written directly. Failures throw Error.
class WholeFile {
 public:
  /// A file that exists keeps its permissions; a new one gets `permissions`, less the umask.
  explicit WholeFile(const std::filesystem::path& path,
                     std::filesystem::perms permissions = static_cast<std::filesystem::perms>(0666));
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  /// Removes what was not committed.
  ~WholeFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void check(bool succeeded) const;

  std::filesystem::path name_;  // As the user gave it.
  std::filesystem::path target_;
  std::filesystem::path draft_;
  int descriptor_ = -1;
  size_t unflushed_bytes_ = 0;
};

}  // namespace aques::sql

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace aques::agents::keeping {

/// An open file of a result, which only the node's user may read. Failures throw Failure, with the system's reason.
class ResultFile {
 public:
  static ResultFile create(const std::filesystem::path& path);
  /// Opens a file or a folder, for reading.
  static ResultFile open(const std::filesystem::path& path);

  ResultFile(ResultFile&& other) noexcept;
  ResultFile& operator=(ResultFile&&) = delete;
  ~ResultFile();

  std::string read(uint64_t offset, uint64_t bytes) const;
  void append(std::string_view bytes) const;
  void truncate(uint64_t bytes) const;
  /// Returns once what was written is on the disk.
  void sync() const;

 private:
  explicit ResultFile(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace aques::agents::keeping

#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace aques::cli {

/// All of a file. Throws std::filesystem::filesystem_error if it cannot be read.
inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();
  if (!file) throw std::filesystem::filesystem_error("read", path, {errno, std::generic_category()});
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

}  // namespace aques::cli

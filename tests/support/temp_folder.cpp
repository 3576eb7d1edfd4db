#include "tests/support/temp_folder.hpp"

#include <cstdlib>
#include <fstream>
#include <system_error>

namespace aques::testing {

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "aques-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempFolder::write(const std::filesystem::path& name, std::string_view bytes) const {
  auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}  // namespace aques::testing

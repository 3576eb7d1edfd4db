#include "sources/common/version.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <format>

#include "sources/common/errors.hpp"

namespace aques::sources {

std::string digest(std::string_view facts) { return std::format("{:016x}", std::hash<std::string_view>{}(facts)); }

std::string version_of(const std::vector<sql::Column>& columns) {
  std::string facts;
  for (const auto& column : columns) {
    facts += std::format("{}\n{}\n{}\n{}", column.name, column.type, column.value, column.nullable);
  }
  return digest(facts);
}

std::string file_stamp(const std::string& source, const std::filesystem::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || access(file.c_str(), R_OK) != 0) {
    const std::error_code cause(errno, std::generic_category());
    throw source_error(source, std::format("cannot read {}: {}", file.string(), cause.message()));
  }
  return std::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace aques::sources

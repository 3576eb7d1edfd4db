#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "sql/catalog/table.hpp"

namespace aques::sources {

/// A short stand-in for `facts`, for `Table::version`.
std::string digest(std::string_view facts);

/// The digest of a table's columns.
std::string version_of(const std::vector<sql::Column>& columns);

/// Changes whenever the file is written or replaced. Throws sql::Error if it cannot be read.
std::string file_stamp(const std::string& source, const std::filesystem::path& file);

}  // namespace aques::sources

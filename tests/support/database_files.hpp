#pragma once

#include <filesystem>
#include <string>

namespace aques::testing {

/// Runs statements on a SQLite file, which is made if need be, and closes it. Throws if one fails.
void run_sqlite(const std::filesystem::path& file, const std::string& sql);
/// The same for a DuckDB file, or for no file if `file` is empty.
void run_duckdb(const std::filesystem::path& file, const std::string& sql);

}  // namespace aques::testing

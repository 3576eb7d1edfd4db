#include "tests/support/database_files.hpp"

#include <duckdb.h>
#include <sqlite3.h>

#include <stdexcept>

namespace aques::testing {

void run_sqlite(const std::filesystem::path& file, const std::string& sql) {
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  const bool failed = sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK;
  const std::string message = sqlite3_errmsg(database);
  sqlite3_close(database);
  if (failed) throw std::runtime_error(message);
}

void run_duckdb(const std::filesystem::path& file, const std::string& sql) {
  duckdb_database database = nullptr;
  duckdb_connection connection = nullptr;
  duckdb_result result{};
  if (duckdb_open(file.c_str(), &database) != DuckDBSuccess) throw std::runtime_error("cannot open " + file.string());
  duckdb_connect(database, &connection);
  const bool failed = duckdb_query(connection, sql.c_str(), &result) != DuckDBSuccess;
  const std::string message = failed ? duckdb_result_error(&result) : "";
  duckdb_destroy_result(&result);
  duckdb_disconnect(&connection);
  duckdb_close(&database);
  if (failed) throw std::runtime_error(message);
}

}  // namespace aques::testing

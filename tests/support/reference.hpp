#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "tests/support/servers.hpp"

namespace aques::testing {

/// Plain DuckDB with the rows loaded locally, whose answers are by definition the right ones.
class Reference {
 public:
  Reference();
  ~Reference();

  /// Runs statements, and returns the last one's rows, each on a line, with `|` between values. Throws if one fails.
  std::string execute(const std::string& sql);

  /// How `csv`, as aques prints it, differs from the answer to `sql`; empty if it does not. Rows must be in the same
  /// order, and floating-point values may differ by rounding.
  std::string difference(const std::string& sql, const std::string& csv);

  /// Makes a table with the same name, columns and rows in a database of a server, or in a SQLite file.
  void copy(const std::string& table, const Server& server, const std::string& database);
  void copy_to_sqlite(const std::string& table, const std::filesystem::path& file);

 private:
  /// CREATE TABLE and INSERT, in SQL that every database takes.
  std::string dump(const std::string& table);

  struct Database;
  std::unique_ptr<Database> database_;
};

}  // namespace aques::testing

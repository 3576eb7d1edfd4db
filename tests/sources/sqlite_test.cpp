#include <format>
#include <future>

#include "tests/sources/reader.hpp"
#include "tests/support/database_files.hpp"
#include "tests/support/temp_folder.hpp"

namespace aques::testing {
namespace {

struct Database {
  /// Makes a table `t` with one column, `v`.
  void fill(const std::string& type, const std::string& values) const {
    run_sqlite(
        file,
        std::format("PRAGMA synchronous = OFF; DROP TABLE IF EXISTS t; CREATE TABLE t (v {}); INSERT INTO t VALUES {}",
                    type, values));
  }

  TempFolder folder;
  std::string file = folder.path() / "my data.db";
  Reader reader{file};
};

TEST_CASE_FIXTURE(Database, "SQLite's values are read by their column's type") {
  const std::vector<std::array<std::string, 4>> cases{
      {"integer primary key", "(-9223372036854775808)", "BIGINT", "-9223372036854775808"},
      {"tinyint", "(300), (NULL), ('7')", "BIGINT", "300;7;NULL"},
      {"boolean", "(TRUE), (0), ('true'), ('f')", "BOOLEAN", "false;false;true;true"},
      {"real", "(0.1), (9e999), (3)", "DOUBLE", "0.1;3.0;inf"},
      {"decimal(3,1)", "(0.7), (2), (0.1 + 0.2)", "DECIMAL(3,1)", "0.3;0.7;2.0"},
      {"numeric(30, 2)", "(-9223372036854775807)", "DECIMAL(30,2)", "-9223372036854775807.00"},
      {"numeric", "(2)", "DOUBLE", "2.0"},
      {"varchar(3)", "('é '), (12), ('')", "VARCHAR", ";12;é "},
      {"blob", "(x'00ff'), (x''), ('a')", "BLOB", ";\\x00\\xFF;a"},
      {"date", "('2024-02-29'), ('2024-03-01 00:00:00')", "DATE", "2024-02-29;2024-03-01"},
      {"datetime", "('2024-02-29T01:02:03.5'), ('2024-02-29 10:00:00+02:00')", "TIMESTAMP",
       "2024-02-29 01:02:03.5;2024-02-29 08:00:00"},
      {"time", "('00:00:00'), ('08:30')", "TIME", "00:00:00;08:30:00"},
      {"", "(1), (2)", "BIGINT", "1;2"},
      {"", "(1), (2.5)", "DOUBLE", "1.0;2.5"},
      {"", "(1), (2.5), ('x')", "VARCHAR", "1;2.5;x"},
  };
  for (const auto& [declared, values, type, rows] : cases) {
    fill(declared, values);
    CHECK(reader.columns("t") == "v " + type);
    CHECK(reader.rows("t") == rows);
  }
}

TEST_CASE_FIXTURE(Database, "a SQLite value that is not of its column's type names the override that reads it") {
  const std::vector<std::array<std::string, 4>> cases{
      {"integer", "'n/a'", "VARCHAR", "n/a"},
      {"integer", "''", "VARCHAR", ""},
      {"integer", "1.5", "DOUBLE", "1.5"},
      {"boolean", "2", "BIGINT", "2"},
      {"decimal(3,1)", "0.25", "DOUBLE", "0.25"},
      {"decimal(3,1)", "100", "BIGINT", "100"},
      {"text", "x'ff'", "BLOB", "\\xFF"},
      {"date", "'03-04-24'", "VARCHAR", "03-04-24"},
      {"date", "'2023-02-29'", "VARCHAR", "2023-02-29"},
      {"date", "'2024-02-29 12:00:00'", "TIMESTAMP", "2024-02-29 12:00:00"},
      {"datetime", "1700000000", "BIGINT", "1700000000"},
  };
  for (const auto& [declared, value, type, rows] : cases) {
    fill(declared, "(" + value + ")");
    fails_with([&] { reader.rows("t"); }, {"s.t.v", "'" + rows + "'", "type.t.v=" + type});
    CHECK(Reader(file, {{"type.t.v", type}}).rows("t") == rows);
  }
}

TEST_CASE_FIXTURE(Database, "a SQLite query sees one snapshot, can be cancelled, and leaves no lock") {
  fill("integer", "(1)");
  run_sqlite(file, "PRAGMA journal_mode = WAL");
  const sql::Table table = reader.describe("t");
  const auto open = [&] { return reader.source->open({{table.name, table.version}}, 1, {}); };
  auto snapshot = open();
  run_sqlite(file, "INSERT INTO t VALUES (2)");
  std::stop_source stop;
  const char* endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT n FROM r";
  fails_with(
      [&] {
        snapshot->scan(endless, {{"n", "BIGINT"}}, [&](const std::string&) { stop.request_stop(); }, stop.get_token());
      },
      {"cancelled"});
  CHECK(scan(*snapshot, "SELECT v FROM t", {{"v", "BIGINT"}}) == "1");
  snapshot.reset();
  CHECK(scan(*open(), "SELECT v FROM t", {{"v", "BIGINT"}}) == "1;2");
  run_sqlite(file, "ALTER TABLE t ADD w");
  CHECK_THROWS_AS(open(), sql::SchemaChanged);
}

TEST_CASE_FIXTURE(Database, "a SQLite file may come late, be replaced, or be no database") {
  fails_with([&] { reader.tables(); }, {"my data.db", "No such file"});
  CHECK_FALSE(std::filesystem::exists(file));
  fill("integer", "(1)");
  CHECK(reader.rows("t") == "1");
  std::filesystem::remove(file);
  fill("integer", "(2)");
  CHECK(reader.rows("t") == "2");
  fails_with([&] { Reader(folder.write("notes.db", "Dear diary, today I wrote no database.")).tables(); },
             {"notes.db", "not a database"});
}

TEST_CASE_FIXTURE(Database, "SQLite's tables have statistics") {
  run_sqlite(file,
             "CREATE TABLE t (id integer PRIMARY KEY, kind text); CREATE INDEX k ON t (kind); CREATE VIEW v AS SELECT "
             "count(*) n FROM t;"
             "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT 150000) INSERT INTO t SELECT 7 * n, "
             "n % 5 FROM r; ANALYZE");
  const sql::Table table = reader.describe("t");
  CHECK(table.rows == doctest::Approx(150000).epsilon(0.01));
  CHECK(table.indexes == std::vector<std::vector<size_t>>{{0}, {1}});
  CHECK(table.columns[1].distinct == 5);
  CHECK(reader.tables() == "t v");
  CHECK(reader.rows("v") == "150000");
}

}  // namespace
}  // namespace aques::testing

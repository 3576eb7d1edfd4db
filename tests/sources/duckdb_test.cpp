#include <format>

#include "tests/sources/reader.hpp"
#include "tests/support/database_files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/temp_folder.hpp"

namespace aques::testing {
namespace {

struct Database {
  /// Whether DuckDB's shell, which is another process and so meets our lock, can run `sql`.
  bool written(const std::string& sql) const {
    return Process({"/usr/bin/env", "duckdb", file, sql}).wait().status == 0;
  }

  TempFolder folder;
  std::string file = folder.path() / "shop.db";
};

TEST_CASE_FIXTURE(Database, "a DuckDB file keeps its types, views and schemas") {
  run_duckdb(
      file,
      "CREATE TYPE mood AS ENUM ('bad', 'fine'); CREATE TABLE t (m mood, s STRUCT(a INT[]), n VARCHAR COLLATE NOCASE);"
      "INSERT INTO t VALUES ('fine', {a: [1]}, 'Oak'); CREATE SCHEMA x; CREATE VIEW x.v AS SELECT n FROM main.t;"
      "CREATE TABLE big AS SELECT range AS id FROM range(1000)");
  Reader reader(file);
  CHECK(reader.tables() == "big t x.v");
  CHECK(reader.columns("t") == "m ENUM('bad', 'fine'), s STRUCT(a INTEGER[]), n VARCHAR");
  CHECK(reader.rows("t") == "fine|{'a': [1]}|Oak");
  CHECK(reader.rows("x.v") == "Oak");
  const sql::Table big = reader.describe("big");
  CHECK(big.rows == 1000);
  CHECK(big.columns[0].high == 999);
  CHECK(big.columns[0].distinct == doctest::Approx(1000).epsilon(0.4));
  fails_with([&] { Reader(file, {{"type.t.n", "INTEGER"}}).rows("t"); }, {"s.t.n", "'Oak'", "type.t.n=VARCHAR"});
}

TEST_CASE_FIXTURE(Database, "a DuckDB file is locked only during a query") {
  run_duckdb(file, "CREATE TABLE t AS SELECT 1 AS v");
  Reader reader(file);
  const sql::Table table = reader.describe("t");
  auto snapshot = reader.open("t");
  CHECK_FALSE(written("INSERT INTO t VALUES (2)"));
  snapshot.reset();
  CHECK(written("INSERT INTO t VALUES (3)"));
  CHECK(reader.rows("t") == "1;3");
  CHECK(written("DROP TABLE t"));
  CHECK_THROWS_AS(reader.source->open({{table.name, table.version}}, 1, {}), sql::SchemaChanged);
  CHECK(written("CREATE TABLE u (v INT)"));
}

TEST_CASE_FIXTURE(Database, "a DuckDB source streams, can be cancelled, and reads no other file") {
  const auto other = folder.write("other.csv", "a\n1\n");
  run_duckdb(file, std::format("CREATE TABLE t (v INT); CREATE VIEW leak AS FROM '{}'", other.string()));
  Reader reader(file);
  fails_with([&] { reader.rows("leak"); }, {"other.csv"});
  std::stop_source stop;
  const auto cancel = [&](const std::string&) { stop.request_stop(); };
  fails_with(
      [&] { reader.open("t")->scan("FROM range(1000000000000000)", {{"n", "BIGINT"}}, cancel, stop.get_token()); },
      {"cancelled"});
}

}  // namespace
}  // namespace aques::testing

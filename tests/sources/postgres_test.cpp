#include <format>
#include <future>

#include "tests/sources/reader.hpp"
#include "tests/support/process.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {
namespace {

struct Database {
  std::string run(const std::string& sql) const { return postgres().execute(name, sql); }
  /// Makes a table `t` with one column, `v`.
  void fill(const std::string& type, const std::string& values) const {
    run(std::format("DROP TABLE IF EXISTS t; CREATE TABLE t (v {}); INSERT INTO t VALUES {}", type, values));
  }

  std::string name = postgres().new_database();
  Reader reader{postgres().url(name)};
};

TEST_CASE_FIXTURE(Database, "PostgreSQL's types are read exactly") {
  run("CREATE TYPE mood AS ENUM ('so''so', 'fine'); CREATE DOMAIN price AS numeric(6,2); CREATE DOMAIN cheap AS price;"
      "CREATE DOMAIN prices AS cheap[]; CREATE TYPE pair AS (a int, b text)");
  const std::vector<std::array<std::string, 4>> cases{
      {"bool", "(true), (false), (NULL)", "BOOLEAN", "NULL;false;true"},
      {"int2", "(-32768), (7)", "SMALLINT", "-32768;7"},
      {"int4", "(-2147483648)", "INTEGER", "-2147483648"},
      {"int8", "(9223372036854775807)", "BIGINT", "9223372036854775807"},
      {"oid", "(4000000000)", "BIGINT", "4000000000"},
      {"float4", "(0.1), ('NaN')", "FLOAT", "0.1;nan"},
      {"float8", "(5e-324), ('-Infinity')", "DOUBLE", "-inf;5e-324"},
      {"numeric(4,1)", "(-999.9), (0), (0.5)", "DECIMAL(4,1)", "-999.9;0.0;0.5"},
      {"numeric(18,5)", "(9999999999999.99999), (10000), (0.00001)", "DECIMAL(18,5)",
       "0.00001;10000.00000;9999999999999.99999"},
      {"numeric(38,1)", "(-9999999999999999999999999999999999999.9)", "DECIMAL(38,1)",
       "-9999999999999999999999999999999999999.9"},
      {"numeric(3,-2)", "(12345)", "DECIMAL(5,0)", "12300"},
      {"numeric(60,2)", "(1e30)", "DECIMAL(38,2)", "1000000000000000000000000000000.00"},
      {"numeric", "(9007199254740993), (0.000042)", "DECIMAL(38,9)", "0.000042000;9007199254740993.000000000"},
      {"numeric", "(1 / 3.0)", "DECIMAL(38,20)", "0.33333333333333333333"},
      {"money", "(12.34)", "DECIMAL(22,3)", "12.340"},
      {"text", "(''), ('longer than twelve bytes é')", "VARCHAR", ";longer than twelve bytes é"},
      {"char(6)", "(' red')", "VARCHAR", " red"},
      {"varchar(6) COLLATE \"en-x-icu\"", "('red ')", "VARCHAR", "red "},
      {"bytea", "('\\x00ff')", "BLOB", "\\x00\\xFF"},
      {"date", "('2024-02-29'), ('infinity'), ('-infinity'), ('0044-03-15 BC')", "DATE",
       "-infinity;0044-03-15 (BC);2024-02-29;infinity"},
      {"time", "('24:00'), ('01:02:03.000004')", "TIME", "01:02:03.000004;24:00:00"},
      {"timetz", "('01:02:03+05:30')", "TIME WITH TIME ZONE", "01:02:03+05:30"},
      {"timestamp", "('1969-12-31 23:59:59.999999'), ('-infinity')", "TIMESTAMP",
       "-infinity;1969-12-31 23:59:59.999999"},
      {"timestamptz", "('2022-06-01 15:00+05')", "TIMESTAMP WITH TIME ZONE", "2022-06-01 10:00:00+00"},
      {"interval", "('1 year -2 days 3 seconds')", "INTERVAL", "1 year -2 days 00:00:03"},
      {"uuid", "('f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11')", "UUID", "f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
      {"jsonb", "('{\"a\":1}')", "JSON", "{\"a\": 1}"},
      {"mood", "('so''so')", "ENUM('so''so', 'fine')", "so'so"},
      {"mood[]", "('{fine}')", "ENUM('so''so', 'fine')[]", "[fine]"},
      {"int[]", "('{1,NULL}'), ('{}'), (NULL)", "INTEGER[]", "NULL;[1, NULL];[]"},
      {"char(3)[][]", "('{{a,b},{c,d}}')", "VARCHAR[][]", "[[a, b], [c, d]]"},
      {"cheap", "(1.5)", "DECIMAL(6,2)", "1.50"},
      {"prices", "('{1.5}')", "DECIMAL(6,2)[]", "[1.50]"},
      {"inet", "('10.0.0.1'), ('10.0.0.0/8')", "VARCHAR", "10.0.0.0/8;10.0.0.1"},
      {"pair", "('(1,x)')", "VARCHAR", "(1,x)"},
      {"daterange", "('[2024-01-02,2024-03-04)')", "VARCHAR", "[2024-01-02,2024-03-04)"},
  };
  run("ALTER DATABASE " + name + " SET DateStyle = 'German'");
  for (const auto& [declared, values, type, rows] : cases) {
    fill(declared, values);
    CHECK(reader.columns("t") == "v " + type);
    CHECK(reader.rows("t") == rows);
  }
}

TEST_CASE_FIXTURE(Database, "a PostgreSQL value that cannot be read names the override that reads it") {
  const std::vector<std::array<std::string, 5>> cases{
      {"numeric(6,1)", "('NaN')", "'NaN'", "DOUBLE", "nan"},
      {"numeric", "(1e40)", "'10000000000000000000000000000000000000000'", "DOUBLE", "1e+40"},
      {"numeric", "(-1.5e-39)", "'-0.0000000000000000000000000000000000000015'", "DOUBLE", "-1.5e-39"},
      {"interval", "('infinity')", "'infinity'", "VARCHAR", "infinity"},
      {"timestamp", "('294276-01-01')", "294246", "VARCHAR", "294276-01-01 00:00:00"},
      {"int[]", "('{{1},{2}}')", "2 dimensions", "INTEGER[][]", "[[1], [2]]"},
  };
  for (const auto& [declared, values, shown, type, rows] : cases) {
    fill(declared, values);
    fails_with([&] { Reader(postgres().url(name)).rows("t"); }, {"s.t.v", shown, "type.t.v=" + type});
    CHECK(Reader(postgres().url(name), {{"type.t.v", type}}).rows("t") == rows);
  }
  fails_with([&] { Reader(postgres().url(name), {{"type.t.w", "DOUBLE"}}).rows("t"); }, {"type.t.w", "no column"});
  fails_with([&] { Reader(postgres().url(name), {{"type.t.v", "DUBBLE"}}); }, {"type.t.v", "DUBBLE"});
}

TEST_CASE_FIXTURE(Database, "a NUMERIC without a scale is described again once a value outgrows it") {
  run("CREATE TABLE t AS SELECT 0::numeric AS v FROM generate_series(1, 10000); INSERT INTO t VALUES (1e-12)");
  const sql::Table before = reader.describe("t");
  REQUIRE(before.columns[0].type == "DECIMAL(38,9)");
  const auto total = [&] {
    return scan(*reader.open("t"), "SELECT sum(v) FROM t", {{"total", reader.describe("t").columns[0].type}});
  };
  fails_with(total, {"0.000000000001", "run the query again"});
  CHECK_THROWS_AS(reader.source->open({{before.name, before.version}}, 1, {}), sql::SchemaChanged);
  CHECK(total() == "0.000000000001");
}

TEST_CASE_FIXTURE(Database, "views, partitions and other schemas are tables, whatever the search path") {
  run("CREATE TABLE sale (zone int) PARTITION BY LIST (zone); CREATE TABLE sale1 PARTITION OF sale FOR VALUES IN (1);"
      "INSERT INTO sale VALUES (1); CREATE SCHEMA \"Other\"; CREATE VIEW \"Other\".sale AS SELECT zone + 1 AS zone "
      "FROM sale;"
      "CREATE MATERIALIZED VIEW kept AS SELECT 1 / 8.0; CREATE TABLE \"Other\".pg_class (); ANALYZE sale;"
      "ALTER DATABASE " +
      name + " SET search_path = \"Other\", pg_catalog");
  CHECK(reader.tables() == "Other.pg_class Other.sale kept sale sale1");
  CHECK(reader.rows("sale") == "1");
  CHECK(reader.rows("Other.sale") == "2");
  CHECK(reader.rows("kept") == "0.12500000000000000000");
  CHECK(reader.describe("sale").rows == 1);
  CHECK(reader.describe("sale").blocks == 0);
  CHECK(reader.describe("Other.sale").blocks == 0);
}

TEST_CASE_FIXTURE(Database, "statistics come from PostgreSQL's catalog") {
  run("CREATE TABLE t (id int PRIMARY KEY, gone int, kind int, day date); ALTER TABLE t DROP gone; CREATE INDEX ON t "
      "(day, kind);"
      "INSERT INTO t SELECT g, g % 5, DATE '1970-01-01' + g % 1000 FROM generate_series(1, 20000) g; ANALYZE t;"
      "ALTER TABLE t ADD NOT NULL kind NOT VALID");
  const sql::Table table = reader.describe("t");
  CHECK(table.rows == 20000);
  CHECK(table.blocks > 50);
  CHECK(table.indexes == std::vector<std::vector<size_t>>{{0}, {2, 1}});
  CHECK(table.columns[0].distinct == 20000);
  CHECK_FALSE(table.columns[0].nullable);
  CHECK(table.columns[1].nullable);
  CHECK(table.columns[1].distinct == 5);
  CHECK(table.columns[1].high == 4);
  CHECK(table.columns[2].high == 999);
}

TEST_CASE_FIXTURE(Database, "lanes share one snapshot, and leave half of the connections to other queries") {
  fill("int", "(1)");
  Reader capped(postgres().url(name), {{"connections", "6"}});
  const auto snapshot = capped.open("t", 8);
  REQUIRE(snapshot->lanes() == 3);
  run("INSERT INTO t VALUES (2)");
  std::vector<std::future<std::string>> scans(6);
  for (auto& rows : scans)
    rows = std::async([&] { return scan(*snapshot, "SELECT v FROM t, pg_sleep(0.05)", {{"v", "INTEGER"}}); });
  for (auto& rows : scans) CHECK(rows.get() == "1");
}

TEST_CASE_FIXTURE(Database, "a table that is rewritten while a query starts is seen whole") {
  fill("int", "(1)");
  const sql::Table table = reader.describe("t");
  const auto race = [&](const std::string& change) {
    [[maybe_unused]] const auto writer = std::async([&] {
      run("BEGIN;" + change +
          "; DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP "
          "PERFORM pg_sleep(0.01); END LOOP; END $$; COMMIT");
    });
    REQUIRE(
        eventually([&] { return run("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "1"; }));
    return reader.source->open({{table.name, table.version}}, 1, {});
  };
  CHECK(scan(*race("TRUNCATE t; INSERT INTO t VALUES (2)"), "SELECT v FROM t", {{"v", "INTEGER"}}) == "2");
  CHECK_THROWS_AS(race("ALTER TABLE t ALTER v TYPE float4"), sql::SchemaChanged);
}

TEST_CASE_FIXTURE(Database, "a new enum label changes the table's version") {
  run("CREATE TYPE mood AS ENUM ('fine'); CREATE TABLE t (v mood[])");
  const std::string before = reader.describe("t").version;
  run("ALTER TYPE mood ADD VALUE 'bad' BEFORE 'fine'");
  CHECK(reader.describe("t").version != before);
}

TEST_CASE_FIXTURE(Database, "a value larger than a page arrives whole") {
  fill("text", "(repeat('x', 3000000))");
  CHECK(reader.rows("t") == std::string(3'000'000, 'x'));
}

}  // namespace
}  // namespace aques::testing

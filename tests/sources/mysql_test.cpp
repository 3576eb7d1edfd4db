#include <format>

#include "tests/sources/reader.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {
namespace {

struct Database {
  std::string run(const std::string& sql) const { return mysql().execute(name, sql); }
  /// Makes a table `t` with one column, `v`.
  void fill(const std::string& type, const std::string& values) const {
    run(
        std::format("SET sql_mode = '', time_zone = '+05:00'; DROP TABLE IF EXISTS t; CREATE TABLE t (v {}); INSERT "
                    "INTO t VALUES {}",
                    type, values));
  }

  std::string name = mysql().new_database();
  Reader reader{mysql().url(name)};
};

TEST_CASE_FIXTURE(Database, "MySQL's types are read exactly") {
  const std::vector<std::array<std::string, 4>> cases{
      {"tinyint(1)", "(12), (-3), (NULL)", "TINYINT", "-3;12;NULL"},
      {"mediumint", "(-8388608)", "INTEGER", "-8388608"},
      {"int(8) zerofill", "(42), (4000000000)", "UINTEGER", "4000000000;42"},
      {"bigint unsigned", "(18446744073709551615)", "UBIGINT", "18446744073709551615"},
      {"bit(1)", "(b'1'), (b'0')", "BOOLEAN", "false;true"},
      {"bit(64)", "(x'ffffffffffffffff')", "UBIGINT", "18446744073709551615"},
      {"decimal(20,3)", "(-12345678901234567.891)", "DECIMAL(20,3)", "-12345678901234567.891"},
      {"decimal(65,30)", "(1.5)", "DECIMAL(38,18)", "1.500000000000000000"},
      {"float", "(16777216), (0.1)", "FLOAT", "0.1;16777216.0"},
      {"double", "(0.1e0 + 0.2e0), (1.7976931348623157e308)", "DOUBLE", "0.30000000000000004;1.7976931348623157e+308"},
      {"char(6)", "(' red ')", "VARCHAR", " red"},
      {"varchar(6) CHARACTER SET latin1", "('é€ ')", "VARCHAR", "é€ "},
      {"longtext", "('😀')", "VARCHAR", "😀"},
      {"varbinary(4)", "(x'00ff')", "BLOB", "\\x00\\xFF"},
      {"date NOT NULL", "('0000-00-00'), ('9999-12-31')", "DATE", "9999-12-31;NULL"},
      {"datetime(6)", "('0000-00-00'), ('1969-12-31 23:59:59.999999')", "TIMESTAMP", "1969-12-31 23:59:59.999999;NULL"},
      {"timestamp NULL", "('2022-06-01 15:00:00')", "TIMESTAMP WITH TIME ZONE", "2022-06-01 10:00:00+00"},
      {"time(3)", "('00:00:00'), ('08:00:00.5')", "TIME", "00:00:00;08:00:00.5"},
      {"year", "(2024)", "SMALLINT", "2024"},
      {"enum('so''so', 'fine')", "('so''so')", "ENUM('so''so','fine')", "so'so"},
      {"set('a', 'b')", "('b,a')", "VARCHAR", "a,b"},
      {"json", "('{\"a\":1}')", "JSON", "{\"a\": 1}"},
      {"point", "(POINT(1, 2))", "VARCHAR", "POINT(1 2)"},
  };
  for (const auto& [declared, values, type, rows] : cases) {
    fill(declared, values);
    CHECK(reader.columns("t") == "v " + type);
    CHECK(reader.rows("t") == rows);
  }
}

TEST_CASE_FIXTURE(Database, "a MySQL value that cannot be read names the override that reads it") {
  const std::vector<std::array<std::string, 4>> cases{
      {"time", "-838:59:59", "INTERVAL", "-838:59:59"},
      {"date", "2021-00-00", "VARCHAR", "2021-00-00"},
      {"decimal(65,0)", std::string(40, '9'), "VARCHAR", std::string(40, '9')},
      {"enum('a')", "", "VARCHAR", ""},
  };
  for (const auto& [declared, value, type, rows] : cases) {
    fill(declared, "('" + value + "')");
    fails_with([&] { reader.rows("t"); }, {"s.t.v", "'" + value + "'", "type.t.v=" + type});
    CHECK(Reader(mysql().url(name), {{"type.t.v", type}}).rows("t") == rows);
  }
}

TEST_CASE_FIXTURE(Database, "MySQL's tables have statistics, and a URL without a database has schemas") {
  run("CREATE TABLE t (id int PRIMARY KEY, kind int, KEY (kind, id)); CREATE VIEW v AS SELECT kind FROM t WHERE id = 1;"
      "INSERT INTO t WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 500) SELECT n, n % 5 "
      "FROM r");
  const sql::Table table = reader.describe("t");
  CHECK(table.rows == 500);
  CHECK(table.indexes == std::vector<std::vector<size_t>>{{0}, {1, 0}});
  CHECK(table.columns[0].high == 500);
  CHECK(table.columns[1].distinct == 5);
  CHECK(reader.tables() == "t v");
  CHECK(Reader(mysql().url("")).rows(name + ".v") == "1");
}

TEST_CASE_FIXTURE(Database, "ssl-mode decides whether MySQL's connection is encrypted and its server checked") {
  fill("int", "(1)");
  const auto cipher = [&](const std::string& parameters) {
    return scan(*Reader(mysql().url(name) + parameters).open("t"),
                "SELECT variable_value <> '' FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher'",
                {{"v", "BOOLEAN"}});
  };
  CHECK(cipher("&ssl-mode=DISABLED") == "false");
  CHECK(cipher("&ssl-mode=REQUIRED") == "true");
  fails_with(
      [&] { cipher("&ssl-mode=VERIFY_IDENTITY&ssl-ca=" + (mysql().folder() / "data/client-cert.pem").string()); },
      {"TLS"});
  fails_with([&] { cipher("&ssl-mode=SOMETIMES"); }, {"ssl-mode", "REQUIRED"});
  fails_with([&] { cipher("&sslmode=require"); }, {"sslmode", "ssl-mode"});
}

}  // namespace
}  // namespace aques::testing

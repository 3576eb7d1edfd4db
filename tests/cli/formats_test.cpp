// Results as tables, CSV, JSON and Parquet.
#include <nlohmann/json.hpp>

#include "cli/read_file.hpp"
#include "tests/cli/checks.hpp"
#include "tests/support/reference.hpp"

namespace aques::testing {
namespace {

/// The least, the greatest and NULL of each kind of type.
const std::string every_type = R"(
  SELECT * FROM (VALUES
    (true, 127::TINYINT, 18446744073709551615::UBIGINT, 99999999999999999999999999999999999999::HUGEINT,
     0.1::FLOAT, 1.7976931348623157e308, 0.5::DECIMAL(1, 1), 12345678901234567890123456.789012345678::DECIMAL(38, 12),
     'a,"b"' || chr(10) || 'ç', '\x00\xFF'::BLOB, DATE '9999-12-31', TIME '23:59:59.999999', TIMETZ '01:02:03+05:30',
     TIMESTAMP '2024-02-29 01:02:03.000004', TIMESTAMP_NS '2024-02-29 01:02:03.000000004',
     TIMESTAMPTZ '2024-07-01 12:00:00+02', INTERVAL '-1 month 3 microseconds',
     'ffffffff-0000-4000-8000-000000000001'::UUID, '0101'::BIT, 'high'::ENUM('low', 'high'), [[1, NULL], [], NULL],
     [1.5, 2.5]::DOUBLE[2], {'a': 1, 'b': ['x']}, MAP {'k': DATE '2020-01-01'}, '{"a":[1]}'::JSON,
     '123456789012345678901234567890123456789012'::BIGNUM),
    (false, -128, 0, -99999999999999999999999999999999999999, 'nan', '-inf', -0.5, 0, '', '', 'infinity', '00:00:00',
     '00:00:00-01', '-infinity', '1970-01-01', '1970-01-01 00:00:00+00', '0 days',
     '00000000-0000-0000-0000-000000000000', '1', 'low', [], [NULL, 0], {'a': NULL, 'b': NULL}, MAP {}, 'null', -1),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
     NULL, NULL, NULL, NULL, NULL, NULL, NULL)))";

/// Fails only after its first rows have been sent.
const std::string fails_late =
    "SELECT CASE WHEN i < 2000000 THEN i ELSE error('boom') END AS n FROM range(3000000) t(i)";

std::string as(const std::string& format, const std::string& sql) {
  return output_of({"query", "--format", format, sql});
}

TEST_CASE("a table lines up wide characters and disarms control characters") {
  CHECK(output_of({"query",
                   "FROM (VALUES ('日本', 5, 'a'), ('e' || chr(769), -10, NULL), "
                   "(chr(27) || '[2J', NULL, chr(10) || chr(155) || chr(8238))) t(name, n, note)"}) ==
        "name    |    n | note\n"
        "--------+------+---------------\n"
        "日本    |    5 | a\n"
        "e\u0301       |  -10 | NULL\n"
        "\\x1b[2J | NULL | \\n\\u009b\\u202e\n"
        "(3 rows)\n");
}

TEST_CASE("an empty result still has its shape") {
  const std::string sql = "SELECT 1 AS n WHERE false";
  CHECK(as("table", sql) == "n\n-\n(0 rows)\n");
  CHECK(as("csv", sql) == "n\n");
  CHECK(as("json", sql) == "[]\n");
  const TempFolder folder;
  const std::string file = folder.write("empty.parquet", as("parquet", sql));
  CHECK(Reference().execute("SELECT count(n) FROM '" + file + "'") == "0\n");
}

TEST_CASE("CSV tells NULL from the empty string, and spells every type as DuckDB does") {
  CHECK(as("csv", R"(SELECT NULL AS a, '' AS "b,c", true AS d, 'say "hi"' AS e)") ==
        "a,\"b,c\",d,e\n,\"\",true,\"say \"\"hi\"\"\"\n");
  CHECK(Reference().difference(every_type, as("csv", every_type)) == "");
}

TEST_CASE("times are shown in the user's zone") {
  CHECK(output_of({"query", "--format", "csv", "SELECT TIMESTAMPTZ '2024-07-01 12:00:00+00' AS t"},
                  {.environment = {"TZ=Asia/Tokyo"}}) == "t\n2024-07-01 21:00:00+09\n");
}

TEST_CASE("JSON is valid and keeps every digit") {
  CHECK(nlohmann::json::parse(as("json", every_type)).size() == 3);
  CHECK(as("json", R"(SELECT 0.1::FLOAT AS f, 'nan'::DOUBLE AS f, -0.5::DECIMAL(1, 1) AS d, 1e100 AS e,
                        123456789012345678901234567890.10 AS big, chr(1) || '"\' AS s, NULL AS "no", '[1]'::JSON AS j,
                        {'l': [true, NULL], 'm': MAP {1: '-inf'::DOUBLE}} AS nested, union_value(n := 2) AS u)") ==
        "[\n"
        R"({"f":0.1,"f_1":"NaN","d":-0.5,"e":1e+100,"big":123456789012345678901234567890.10,"s":"\u0001\"\\",)"
        R"("no":null,"j":[1],"nested":{"l":[true,null],"m":{"1":"-Infinity"}},"u":{"n":2}})"
        "\n]\n");
}

TEST_CASE("Parquet holds every type exactly") {
  const TempFolder folder;
  const std::string file = folder.path() / "all.parquet";
  output_of({"query", "-o", file, every_type});
  Reference reference;
  CHECK(reference.execute("FROM '" + file + "'") == reference.execute(every_type));
  check_refused(run_aques({"query", "-o", file, "SELECT 170141183460469231731687303715884105727 AS huge"}), "huge");
}

TEST_CASE("a result of many pages arrives whole and in order in every format") {
  const std::string sql =
      "SELECT i, repeat('x', CASE WHEN i = 7 THEN 700000 ELSE i % 9 END) || '.' AS s "
      "FROM range(300000) t(i) ORDER BY i";
  const std::string digest = "SELECT md5(string_agg(i || s, '')) FROM ";
  const TempFolder folder;
  Reference reference;
  reference.execute("SET threads = 1");
  for (const char* name : {"many.csv", "many.json", "many.PARQUET"}) {
    const std::string file = folder.path() / name;
    CHECK(output_of({"query", "-o", file, sql}) == "");
    CHECK(reference.execute(digest + "'" + file + "'") == reference.execute(digest + "(" + sql + ")"));
  }
}

TEST_CASE("a failure in mid-stream never looks complete") {
  for (const auto& [format, ending] : {std::pair{"table", "rows)\n"}, {"json", "]\n"}, {"parquet", "PAR1"}}) {
    const Outcome outcome = run_aques({"query", "--format", format, fails_late});
    CHECK(outcome.status == 1);
    CHECK(outcome.err.contains("boom"));
    CHECK_FALSE(outcome.out.ends_with(ending));
  }
}

TEST_CASE("a file appears whole or not at all") {
  const TempFolder folder;
  const std::string file = folder.write("report.csv", "last week's");
  check_refused(run_aques({"query", "-o", file, fails_late}), "boom");
  CHECK(cli::read_file(file) == "last week's");
  CHECK(count_entries(folder.path()) == 1);

  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  output_of({"query", "-o", file, "--format", "json", "SELECT 1 AS n"});
  CHECK(cli::read_file(file) == "[\n{\"n\":1}\n]\n");
  CHECK(std::filesystem::status(file).permissions() == std::filesystem::perms::owner_all);

  check_refused_in_one_line(run_aques({"query", "-o", folder.path() / "absent/a.csv", "SELECT 1"}), "absent/a.csv");
  check_refused_in_one_line(run_aques({"query", "-o", "/dev/full", "SELECT 1"}), "No space left");
}

}  // namespace
}  // namespace aques::testing

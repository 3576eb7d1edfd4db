#include "tests/exactness/world.hpp"

#include <spdlog/spdlog.h>

#include <duckdb.hpp>
#include <format>
#include <random>

#include "tests/support/database_files.hpp"
#include "tests/support/program.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {
namespace {

using duckdb::StringUtil;

std::string in_quotes(const std::string& text) { return "'" + StringUtil::Replace(text, "'", "''") + "'"; }

/// Whether the source can hold the value.
bool holds(const std::string& source, const AwkwardColumn& column, const std::string& value) {
  if (source != "my" && source != "lite") return true;
  if (value == "nan" || value.contains("inf") || value.contains("(BC)")) return false;
  if (source == "my") return column.sort != Sort::instant || value.starts_with("20");
  return column.sort != Sort::decimal || value.size() < 16;
}

/// The value in the source's SQL, written without the dialects that are under test.
std::string stored(const std::string& source, const AwkwardColumn& column, const std::string& value) {
  const bool is_postgres = source == "pg" || source == "far";
  if (column.sort == Sort::boolean) return value;
  if (column.sort == Sort::blob) {
    const std::string hex = StringUtil::Replace(value, "\\x", "");
    return is_postgres ? "'\\x" + hex + "'" : "x'" + hex + "'";
  }
  if (source == "my" && column.sort == Sort::instant) {
    const std::string utc = duckdb::Value(value).DefaultCastAs(duckdb::LogicalType::TIMESTAMP_TZ).ToString();
    return in_quotes(utc.substr(0, utc.find('+')));
  }
  if (source == "my") return in_quotes(StringUtil::Replace(value, "\\", "\\\\"));
  if (is_postgres && value.contains(" (BC)")) return in_quotes(StringUtil::Replace(value, " (BC)", "") + " BC");
  return in_quotes(value);
}

std::string declared(const std::string& source, const std::string& table, const AwkwardColumn& column) {
  const size_t number = static_cast<size_t>(table.back() - '1');
  const bool collated = column.name == "s";
  if (source == "my") {
    constexpr std::array collations{" COLLATE utf8mb4_0900_ai_ci", " COLLATE utf8mb4_general_ci",
                                    " COLLATE utf8mb4_bin"};
    return column.mysql_type + (collated ? collations.at(number) : "");
  }
  if (source == "lite")
    return column.sqlite_type + (collated ? std::array{"", " COLLATE NOCASE", " COLLATE RTRIM"}.at(number) : "");
  return column.postgres_type + (collated ? std::array{"", " COLLATE loose", " COLLATE \"sv-x-icu\""}.at(number) : "");
}

}  // namespace

const std::vector<AwkwardColumn>& awkward_columns() {
  using enum Sort;
  static const std::vector<AwkwardColumn> columns{
      {"i", integer, "INTEGER", "int4", "int", "integer", "BIGINT", {"0", "1", "2", "3", "-1", "-7", "10", "100"}},
      {"h",
       integer,
       "SMALLINT",
       "int2",
       "smallint",
       "smallint",
       "BIGINT",
       {"0", "1", "2", "-3", "32767", "-32768"},
       true},
      {"b",
       integer,
       "BIGINT",
       "int8",
       "bigint",
       "bigint",
       "",
       {"0", "1", "-1", "2147483648", "9007199254740993", "9223372036854775807", "-9223372036854775807"},
       true},
      {"n",
       decimal,
       "DECIMAL(7,2)",
       "numeric(7,2)",
       "decimal(7,2)",
       "decimal(7,2)",
       "",
       {"0", "0.1", "0.2", "0.3", "0.5", "1", "2.5", "-2.5", "-0.05", "99999.99"}},
      {"w",
       decimal,
       "DECIMAL(22,4)",
       "numeric(22,4)",
       "decimal(22,4)",
       "decimal(22,4)",
       "",
       {"0", "0.0001", "0.1", "1", "-1.5", "900719925474.0993", "123456789012345678.9012", "-999999999999999999.9999"},
       true},
      {"f",
       real,
       "DOUBLE",
       "float8",
       "double",
       "real",
       "",
       {"0", "0.1", "1", "0.30000000000000004", "1e308", "-1.7976931348623157e308", "5e-324", "nan", "inf", "-inf"},
       true},
      {"g",
       real,
       "DOUBLE",
       "float8",
       "double",
       "real",
       "",
       {"0", "0.5", "1", "2.5", "-2.5", "3", "1024.25", "nan", "inf"}},
      {"r",
       real,
       "FLOAT",
       "float4",
       "float",
       "real",
       "DOUBLE",
       {"0", "0.1", "1", "2.5", "16777216", "-3e38", "nan"},
       true},
      {"s", text, "VARCHAR", "varchar(20)", "varchar(20)", "text", "", {"",    " ",   "a",      "A",         "a ",
                                                                        " a",  "á",   "ab",     "aB",        "B",
                                                                        "z",   "Å",   "ß",      "ss",        "it's",
                                                                        "a%",  "a_b", "a\\b",   "\"a\",{b}", "😀",
                                                                        "a\t", "1",   "\u212A", "NULL"}},
      {"c", text, "VARCHAR", "char(5)", "char(5)", "text", "", {"", "a", "A", " a", "ab", "á", "a%", "1", "a\t"}},
      {"d",
       date,
       "DATE",
       "date",
       "date",
       "date",
       "",
       {"2024-02-29", "2024-01-31", "2023-12-31", "1970-01-01", "1000-01-01", "9999-12-31", "0044-03-15 (BC)",
        "infinity", "-infinity"}},
      {"ts",
       timestamp,
       "TIMESTAMP",
       "timestamp",
       "datetime(6)",
       "datetime",
       "",
       {"2024-02-29 00:00:00", "2024-02-29 23:59:59.999999", "2024-03-10 02:30:00", "1969-12-31 23:59:59.5",
        "9999-12-31 23:59:59", "infinity"}},
      {"tz",
       instant,
       "TIMESTAMPTZ",
       "timestamptz",
       "timestamp(6) NULL",
       "timestamptz",
       "",
       {"2024-02-29 00:00:00+00:00", "2024-02-29 05:30:00+05:30", "2024-11-03 01:30:00-04:00",
        "2024-11-03 01:30:00-05:00", "1960-01-01 00:00:00.25+00:00", "-infinity"}},
      {"t",
       time,
       "TIME",
       "time",
       "time(6)",
       "time",
       "",
       {"00:00:00", "09:05:00", "12:00:00.000001", "23:59:59.999999"}},
      {"o", boolean, "BOOLEAN", "bool", "bit(1)", "boolean", "", {"true", "false"}},
      {"e", label, "ENUM('z', 'a', 'B')", "label", "enum('z', 'a', 'B')", "text", "VARCHAR", {"z", "a", "B"}},
      {"x",
       blob,
       "BLOB",
       "bytea",
       "varbinary(8)",
       "blob",
       "",
       {"", "\\x00", "\\x00\\x00", "\\x61", "\\x41", "\\x61\\x20", "\\xFF", "\\x5C"}},
  };
  return columns;
}

struct World::Parts {
  explicit Parts(uint64_t seed) : random(seed) {}

  Rows query(const std::string& sql) {
    const auto result = reference.Query(sql);
    if (result->HasError()) throw std::runtime_error(result->GetError());
    Rows rows(result->RowCount());
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t column = 0; column < result->ColumnCount(); ++column)
        rows[row].push_back(result->GetValue(column, row));
    }
    return rows;
  }

  /// Fills a table of the reference, and returns the source's SQL that makes the same one.
  std::string fill(const std::string& source, const std::string& table, int rows) {
    std::string own_columns = "id INTEGER";
    std::string their_columns = "id integer PRIMARY KEY";
    if (source == "lite") own_columns = "id BIGINT";
    for (const auto& column : awkward_columns()) {
      const bool differs = source == "lite" && !column.sqlite_reads_as.empty();
      const bool loses_labels = source == "files" && column.sort == Sort::label;
      own_columns += std::format(", {} {}", column.name,
                                 differs        ? column.sqlite_reads_as
                                 : loses_labels ? "VARCHAR"
                                                : column.type);
      their_columns += std::format(", {} {}", column.name, declared(source, table, column));
    }
    std::string own_rows;
    std::string their_rows;
    for (int id = 1; id <= rows; ++id) {
      for (auto* list : {&own_rows, &their_rows}) *list += std::format("{}({}", id > 1 ? ", " : "", id);
      for (const auto& column : awkward_columns()) {
        const std::string& value = column.values[random() % column.values.size()];
        const bool is_null = random() % 7 == 0 || !holds(source, column, value);
        own_rows += ", " + (is_null ? "NULL" : in_quotes(value));
        their_rows += ", " + (is_null ? "NULL" : stored(source, column, value));
      }
      for (auto* list : {&own_rows, &their_rows}) *list += ")";
    }
    query(std::format("CREATE TABLE {}.{} ({})", source, table, own_columns));
    query(std::format("INSERT INTO {}.{} VALUES {}", source, table, own_rows));
    std::string sql =
        std::format("CREATE TABLE {0} ({1}); INSERT INTO {0} VALUES {2};", table, their_columns, their_rows);
    for (const char* key : {"i", "s", "c", "d", "tz"})
      sql += std::format("CREATE INDEX {0}_{1} ON {0} ({1});", table, key);
    return sql;
  }

  /// Returns the source's URL.
  std::string make(const std::string& source) {
    std::string path = folder.path() / source;
    query(source == "duck" ? std::format("ATTACH '{}.db' AS disk; CREATE SCHEMA duck", path)
                           : "CREATE SCHEMA " + source);
    std::string sql;
    // The last is large enough that it pays to send it join keys.
    for (const auto& table : world_tables) sql += fill(source, table, table == "t1" ? 9 : table == "t2" ? 40 : 400);
    if (source == "lite") {
      run_sqlite(path, "BEGIN;" + sql + "COMMIT");
    } else if (source == "duck") {
      for (const auto& table : world_tables) query(std::format("CREATE TABLE disk.{0} AS FROM duck.{0}", table));
      query("DETACH disk");
      return path + ".db";
    } else if (source == "files") {
      std::filesystem::create_directory(path);
      for (const auto& table : world_tables) query(std::format("COPY files.{0} TO '{1}/{0}.parquet'", table, path));
    } else if (source == "my") {
      const std::string database = mysql().new_database();
      mysql().execute(database, "SET time_zone = '+00:00';" + sql + "SELECT 1");
      return mysql().url(database);
    } else {
      const std::string database = source + std::to_string(random());
      postgres().execute("postgres",
                         "CREATE DATABASE " + database + " TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'");
      postgres().execute(database,
                         "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);"
                         "CREATE TYPE label AS ENUM ('z', 'a', 'B');" +
                             sql +
                             "ANALYZE t1, t2, t3;"
                             "ALTER DATABASE " +
                             database + " SET timezone = 'Asia/Kathmandu'");
      return postgres().url(database);
    }
    return path;
  }

  std::mt19937_64 random;
  TempFolder folder;
  duckdb::DuckDB instance{nullptr};
  duckdb::Connection reference{instance};
  TestNode near{"near"};
  TestNode peer{"peer"};
  std::optional<Client> client;
};

World::World(uint64_t seed) : parts_(std::make_unique<Parts>(seed)) {
  spdlog::set_level(spdlog::level::warn);  // A line for each query would bury a failure.
  parts_->query("SET threads = 1");
  // The reference does without what makes DuckDB contradict itself. cases/duckdb.test has an example of each.
  parts_->query("SET disabled_optimizers = 'build_side_probe_side,join_filter_pushdown,statistics_propagation'");
  parts_->query("SET nested_loop_join_threshold = 1000000000000");
  for (const auto& source : world_sources)
    (source == "far" ? parts_->peer : parts_->near).add_source(source, parts_->make(source), {"--share"});
  link(parts_->near, parts_->peer);
  parts_->peer.start();
  parts_->client.emplace(cli::read_settings(parts_->near.folder()));
  parts_->near.await("far.t1");
}

World::~World() = default;

Client& World::client() { return *parts_->client; }

Rows World::expected(const std::string& sql) { return parts_->query(sql); }

}  // namespace aques::testing

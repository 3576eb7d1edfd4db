#include "sources/mysql/types.hpp"

#include <duckdb/common/string_util.hpp>

#include <algorithm>
#include <format>
#include <sstream>

#include "sql/dialects/dialect.hpp"
#include "sql/types.hpp"

namespace aques::sources::mysql {
namespace {

using sql::Narrowing;

constexpr const char* text_value = "CAST(CONVERT({0} USING utf8mb4) AS BINARY)";

/// Too long for the server to sort or group by all its bytes.
bool is_long(const std::string& declared) { return declared.starts_with("medium") || declared.starts_with("long"); }

sql::Column integer_column(const std::string& name, bool is_unsigned) {
  const std::string type = name == "tinyint"    ? "TINYINT"
                           : name == "smallint" ? "SMALLINT"
                           : name == "bigint"   ? "BIGINT"
                                                : "INTEGER";
  return {.type = (is_unsigned ? "U" : "") + type};
}

sql::Column decimal_column(const std::string& arguments) {
  constexpr int max_digits = 38;
  constexpr int kept_scale = 18;
  int width = 0;
  int scale = 0;
  char comma = 0;
  std::istringstream(arguments) >> width >> comma >> scale;
  return {.type = std::format("DECIMAL({},{})", std::min(width, max_digits),
                              width > max_digits ? std::min(scale, kept_scale) : scale)};
}

}  // namespace

sql::Column column_for(const std::string& declared, const std::string& collation) {
  const std::string name = declared.substr(0, declared.find_first_of("( "));
  const std::string arguments = declared.substr(std::min(name.size() + 1, declared.size()));
  if (name.ends_with("int") && !name.ends_with("point")) return integer_column(name, declared.contains("unsigned"));
  if (name == "decimal") return decimal_column(arguments);
  // The server prints a FLOAT with six digits, and compares a DOUBLE(10,2) to two places.
  if (name == "float") return {.type = "FLOAT", .value = "({0} * 1e0)"};
  if (name == "double") return {.type = "DOUBLE", .value = declared.contains('(') ? "({0} * 1e0)" : ""};
  if (name == "bit") return {.type = declared == "bit(1)" ? "BOOLEAN" : "UBIGINT", .value = "({0} + 0)"};
  if (name == "year") return {.type = "SMALLINT", .value = "CAST({0} AS SIGNED)"};
  if (name == "time") return {.type = "TIME"};
  if (name == "date" || name == "datetime" || name == "timestamp") {
    return {.type = name == "date"       ? "DATE"
                    : name == "datetime" ? "TIMESTAMP"
                                         : "TIMESTAMP WITH TIME ZONE",
            .value = "IF({0} + 0 = 0, NULL, {0})",
            .narrowing = Narrowing::order};
  }
  if (name.ends_with("blob") || name.ends_with("binary") || name == "vector")
    return {.type = "BLOB", .opaque = is_long(name) || name == "vector"};
  if (name == "json") return {.type = "JSON", .value = text_value, .opaque = true};
  if (name.starts_with("geom") || name.ends_with("point") || name.ends_with("linestring") ||
      name.ends_with("polygon")) {
    return {.type = "VARCHAR", .value = "ST_AsText({0})", .opaque = true};
  }
  // A backslash in a label is an escape that DuckDB does not have.
  if (name == "enum" && !declared.contains('\\')) return {.type = "ENUM(" + arguments, .value = text_value};
  // Its own `=` may match more than ours ('oak' = 'OAK '), so it narrows the scan. Another character set could not
  // hold every literal.
  const bool narrows = collation.starts_with("utf8mb4") && (name.ends_with("char") || name.ends_with("text"));
  return {.type = "VARCHAR",
          .value = text_value,
          .narrowing = narrows ? Narrowing::equality : Narrowing::none,
          .opaque = is_long(name)};
}

std::optional<sql::Column> column_as(const std::string& declared, const duckdb::LogicalType& type) {
  const sql::Kinds kind = sql::kind_of(type);
  if (kind == sql::kind::other && !type.IsJSONType()) return {};
  if (kind == sql::kind::text) return sql::Column{.type = "VARCHAR", .value = text_value, .opaque = is_long(declared)};
  // The server's casts turn what does not fit into 0 or NULL. So the reader converts its text, or refuses it.
  return sql::Column{
      .type = sql::type_text(type), .value = declared.starts_with("bit") ? "({0} + 0)" : "", .opaque = true};
}

}  // namespace aques::sources::mysql

#include "sql/dialects/dialect.hpp"

#include <duckdb/common/types/decimal.hpp>

#include "sql/error.hpp"

namespace aques::sql {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

Kinds kind_of(const LogicalType& type) {
  switch (type.id()) {
    using enum LogicalTypeId;
    case BOOLEAN: return kind::boolean;
    case TINYINT:
    case SMALLINT:
    case INTEGER:
    case UTINYINT:
    case USMALLINT: return kind::small_integer;
    case BIGINT:
    case UINTEGER: return kind::big_integer;
    case UBIGINT:
    case HUGEINT:
    case UHUGEINT: return kind::huge_integer;
    case DECIMAL: return kind::decimal;
    case FLOAT: return kind::float32;
    case DOUBLE: return kind::float64;
    case VARCHAR: return type.HasAlias() || !duckdb::StringType::GetCollation(type).empty() ? kind::other : kind::text;
    case BLOB: return kind::blob;
    case DATE: return kind::date;
    case TIME: return kind::time;
    case TIMESTAMP: return kind::timestamp;
    case TIMESTAMP_TZ: return kind::instant;
    case INTERVAL: return kind::interval;
    case UUID: return kind::uuid;
    case ENUM: return kind::enumeration;
    default: return kind::other;
  }
}

const Dialect& dialect_named(std::string_view name) {
  for (const auto dialect : {duckdb_dialect, peer_dialect, postgres_dialect, mysql_dialect, sqlite_dialect}) {
    if (dialect().name == name) return dialect();
  }
  throw Error("there is no SQL dialect called " + std::string(name));
}

std::optional<std::string> in_list(const Dialect& dialect, const std::vector<std::string>& columns, const KeyList& keys,
                                   bool /*indexed*/) {
  const bool is_composite = columns.size() > 1;
  std::string sql;
  for (const auto& column : columns) sql += (sql.empty() ? "" : ", ") + column;
  sql = (is_composite ? "(" + sql + ")" : sql) + " IN (";
  for (const auto& row : keys.rows) {
    if (&row != &keys.rows.front()) sql += ',';
    if (is_composite) sql += '(';
    for (const auto& value : row) {
      const auto literal = dialect.literal(value);
      if (!literal) return {};
      if (&value != &row.front()) sql += ',';
      sql += *literal;
    }
    if (is_composite) sql += ')';
  }
  return sql + ")";
}

void add_comparisons(std::vector<Rule>& rules, Kinds kinds) {
  for (const std::string_view name : {"=", "<>", "<", "<=", ">", ">="}) {
    rules.push_back({name, {kinds, kinds}, "({0} " + std::string(name) + " {1})"});
  }
}

bool widens_exactly(const Call& call) {
  const LogicalType& from = call.arguments[0].type;
  const LogicalType& to = call.result;
  if (!(kind_of(from) & kind::exact) || !(kind_of(to) & kind::exact)) return false;
  if (from.IsIntegral() && to.IsIntegral()) {
    const auto from_bytes = duckdb::GetTypeIdSize(from.InternalType());
    const auto to_bytes = duckdb::GetTypeIdSize(to.InternalType());
    return from.IsSigned() == to.IsSigned() ? from_bytes <= to_bytes : to.IsSigned() && from_bytes < to_bytes;
  }
  uint8_t from_width = 0;
  uint8_t from_scale = 0;
  if (to.IsIntegral() || !from.GetDecimalProperties(from_width, from_scale)) return false;
  const int to_scale = duckdb::DecimalType::GetScale(to);
  return to_scale >= from_scale && duckdb::DecimalType::GetWidth(to) - to_scale >= from_width - from_scale;
}

}  // namespace aques::sql

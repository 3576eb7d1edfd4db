#include "sql/postgres_wire/types.hpp"

#include <algorithm>
#include <array>

#include "sql/types.hpp"

namespace aques::sql::pg {
namespace {

using duckdb::LogicalType;
using Id = duckdb::LogicalTypeId;

// clang-format off
constexpr auto all_types = std::to_array<Type>({
    {Oid::boolean,     Oid{1000}, "bool",        "boolean",                     1,  'B', "BOOLEAN"},
    {Oid::bytea,       Oid{1001}, "bytea",       "bytea",                       -1, 'U', "BLOB"},
    {Oid::character,   Oid{1002}, "char",        "\"char\"",                    1,  'Z', "VARCHAR"},
    {Oid::name,        Oid{1003}, "name",        "name",                        64, 'S', "VARCHAR"},
    {Oid::int8,        Oid{1016}, "int8",        "bigint",                      8,  'N', "BIGINT"},
    {Oid::int2,        Oid{1005}, "int2",        "smallint",                    2,  'N', "SMALLINT"},
    {Oid::int4,        Oid{1007}, "int4",        "integer",                     4,  'N', "INTEGER"},
    {Oid::text,        Oid{1009}, "text",        "text",                        -1, 'S', "VARCHAR"},
    {Oid::oid,         Oid{1028}, "oid",         "oid",                         4,  'N', "BIGINT"},
    {Oid::json,        Oid{199},  "json",        "json",                        -1, 'U', "JSON"},
    {Oid::float4,      Oid{1021}, "float4",      "real",                        4,  'N', "FLOAT"},
    {Oid::float8,      Oid{1022}, "float8",      "double precision",            8,  'N', "DOUBLE"},
    {Oid::bpchar,      Oid{1014}, "bpchar",      "character",                   -1, 'S', "VARCHAR"},
    {Oid::varchar,     Oid{1015}, "varchar",     "character varying",           -1, 'S', "VARCHAR"},
    {Oid::date,        Oid{1182}, "date",        "date",                        4,  'D', "DATE"},
    {Oid::time,        Oid{1183}, "time",        "time without time zone",      8,  'D', "TIME"},
    {Oid::timestamp,   Oid{1115}, "timestamp",   "timestamp without time zone", 8,  'D', "TIMESTAMP"},
    {Oid::timestamptz, Oid{1185}, "timestamptz", "timestamp with time zone",    8,  'D', "TIMESTAMPTZ"},
    {Oid::interval,    Oid{1187}, "interval",    "interval",                    16, 'T', "INTERVAL"},
    {Oid::timetz,      Oid{1270}, "timetz",      "time with time zone",         12, 'D', "TIMETZ"},
    {Oid::numeric,     Oid{1231}, "numeric",     "numeric",                     -1, 'N', "DECIMAL"},
    {Oid::uuid,        Oid{2951}, "uuid",        "uuid",                        16, 'U', "UUID"},
    {Oid::jsonb,       Oid{3807}, "jsonb",       "jsonb",                       -1, 'U', "JSON"},
});
// clang-format on

Oid scalar_oid(const LogicalType& type) {
  switch (type.id()) {
    case Id::BOOLEAN: return Oid::boolean;
    case Id::TINYINT:
    case Id::UTINYINT:
    case Id::SMALLINT: return Oid::int2;
    case Id::USMALLINT:
    case Id::INTEGER: return Oid::int4;
    case Id::UINTEGER:
    case Id::BIGINT: return Oid::int8;
    case Id::UBIGINT:
    case Id::HUGEINT:
    case Id::UHUGEINT:
    case Id::BIGNUM:
    case Id::DECIMAL: return Oid::numeric;
    case Id::FLOAT: return Oid::float4;
    case Id::DOUBLE: return Oid::float8;
    case Id::BLOB: return Oid::bytea;
    case Id::DATE: return Oid::date;
    case Id::TIME: return Oid::time;
    case Id::TIME_TZ: return Oid::timetz;
    case Id::TIMESTAMP_SEC:
    case Id::TIMESTAMP_MS:
    case Id::TIMESTAMP_NS:
    case Id::TIMESTAMP: return Oid::timestamp;
    case Id::TIMESTAMP_TZ: return Oid::timestamptz;
    case Id::INTERVAL: return Oid::interval;
    case Id::UUID: return Oid::uuid;
    default: return type.IsNested() || type.IsJSONType() ? Oid::json : Oid::text;
  }
}

}  // namespace

std::span<const Type> types() { return all_types; }

const Type* find_type(Oid oid) {
  const auto found =
      std::ranges::find_if(types(), [&](const Type& type) { return type.oid == oid || type.array == oid; });
  return found == types().end() ? nullptr : &*found;
}

std::string engine_type(Oid oid) {
  const Type* type = find_type(oid);
  return type == nullptr ? "" : std::string(type->engine_name) + (type->array == oid ? "[]" : "");
}

Field field_of(const ResultColumn& column) {
  LogicalType type = parse_type(column.type);
  const bool is_list = type.id() == Id::LIST || type.id() == Id::ARRAY;
  if (is_list) {
    type = LogicalType(type.id() == Id::LIST ? duckdb::ListType::GetChildType(type)
                                             : duckdb::ArrayType::GetChildType(type));
  }
  const Type& shown = *find_type(scalar_oid(type));
  Field field{column.name, shown.oid, shown.bytes};
  if (is_list && !type.IsNested()) field = {column.name, shown.array};
  if (type.id() == Id::DECIMAL) {
    field.modifier = (duckdb::DecimalType::GetWidth(type) << 16 | duckdb::DecimalType::GetScale(type)) + 4;
  }
  return field;
}

}  // namespace aques::sql::pg

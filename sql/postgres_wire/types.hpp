#pragma once
// The PostgreSQL types that stand for the engine's.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sql/pages/columns.hpp"

namespace aques::sql::pg {

/// The numbers by which PostgreSQL knows its types. Those of arrays are in `Type`.
enum class Oid : uint32_t {  // NOLINT(performance-enum-size): clients send any 32 bits.
  unspecified = 0,
  boolean = 16,
  bytea = 17,
  character = 18,
  name = 19,
  int8 = 20,
  int2 = 21,
  int4 = 23,
  text = 25,
  oid = 26,
  json = 114,
  float4 = 700,
  float8 = 701,
  unknown = 705,
  bpchar = 1042,
  varchar = 1043,
  date = 1082,
  time = 1083,
  timestamp = 1114,
  timestamptz = 1184,
  interval = 1186,
  timetz = 1266,
  numeric = 1700,
  uuid = 2950,
  jsonb = 3802,
};

/// One row of pg_type, and the array of it.
struct Type {
  Oid oid;
  Oid array;
  std::string_view name;
  std::string_view sql_name;
  int16_t bytes;  ///< -1 where it varies.
  char category;
  std::string_view engine_name;  ///< `DECIMAL` stands for any precision.
};

std::span<const Type> types();
/// The type that `oid` is, or is an array of. Null if there is none.
const Type* find_type(Oid oid);
/// The engine's type for a parameter that a client declares as `oid`. Empty if the query must decide.
std::string engine_type(Oid oid);

/// A column as a client sees it.
struct Field {
  std::string name;
  Oid type = Oid::text;
  int16_t bytes = -1;
  int32_t modifier = -1;
};

/// Structs, maps and lists of lists show as json; other types that PostgreSQL lacks, as text.
Field field_of(const ResultColumn& column);

/// PostgreSQL counts from the year 2000, and the engine from 1970.
inline constexpr int32_t epoch_days = 10957;
inline constexpr int64_t epoch_microseconds = int64_t{epoch_days} * 86'400'000'000;

}  // namespace aques::sql::pg

#include "sources/postgres/types.hpp"

#include <algorithm>
#include <format>

#include "sql/dialects/dialect.hpp"
#include "sql/types.hpp"

namespace aques::sources::postgres {
namespace {

constexpr int max_digits = 38;
/// Leaves room for later values with more digits than the sample's, and for products of three such columns.
constexpr int least_unscaled_digits = 9;

constexpr unsigned numeric_oid = 1700;
constexpr unsigned char_oid = 1042;
constexpr unsigned inet_oid = 869;

struct Builtin {
  unsigned oid;
  const char* type;
  const char* cast = nullptr;  ///< What it must become to have the form of `type`.
};

constexpr auto builtins = std::to_array<Builtin>({
    {16, "BOOLEAN"},
    {17, "BLOB"},
    {20, "BIGINT"},
    {21, "SMALLINT"},
    {23, "INTEGER"},
    {25, "VARCHAR"},
    {26, "BIGINT", "int8"},  // oid
    {114, "JSON", "text"},
    {700, "FLOAT"},
    {701, "DOUBLE"},
    {790, "DECIMAL(22,3)", "numeric"},  // money
    {1043, "VARCHAR"},
    {1082, "DATE"},
    {1083, "TIME"},
    {1114, "TIMESTAMP"},
    {1184, "TIMESTAMP WITH TIME ZONE"},
    {1186, "INTERVAL"},
    {1266, "TIME WITH TIME ZONE"},
    {2950, "UUID"},
    {3802, "JSON", "text"},  // jsonb
});

struct Digits {
  int width;
  int scale;
};

/// A NUMERIC's scale may be negative, or exceed its precision.
Digits digits_of(int modifier) {
  const int precision = (modifier - 4) >> 16;
  const int scale = (((modifier - 4) & 0x7FF) ^ 0x400) - 0x400;
  return {std::max({precision, precision - scale, scale}), std::max(scale, 0)};
}

std::string decimal_for(const Declaration& declared) {
  Digits digits = digits_of(declared.modifier);
  if (lacks_scale(declared)) {
    const int wanted = declared.modifier < 0 ? std::max(declared.seen_scale, least_unscaled_digits) : digits.scale;
    digits = {max_digits, std::clamp(wanted, 0, std::max(max_digits - std::max(declared.seen_whole_digits, 1), 0))};
  }
  return std::format("DECIMAL({},{})", digits.width, digits.scale);
}

/// Sets what follows from the column's type: whether the server may compute with it, and by which collation.
sql::Column finished(sql::Column column, const Declaration& declared) {
  const sql::Kinds kind = sql::kind_of(sql::parse_type(column.type));
  const bool textual = (kind & (sql::kind::text | sql::kind::enumeration)) != 0;
  // In another encoding, bytes sort differently, and a literal may not be expressible.
  column.opaque = kind == sql::kind::other || (textual && !declared.utf8);
  // A collation may call different texts equal, and two different ones cannot be compared at all.
  if (textual && declared.collated) {
    if (column.value.empty()) column.narrowing = sql::Narrowing::equality;
    column.value = "(" + (column.value.empty() ? "{0}" : column.value) + " COLLATE \"default\")";
  }
  return column;
}

}  // namespace

bool lacks_scale(const Declaration& declared) {
  return declared.type == numeric_oid && (declared.modifier < 0 || digits_of(declared.modifier).width > max_digits);
}

sql::Column column_for(const Declaration& declared) {
  sql::Column column{.type = "VARCHAR"};
  const char* cast = "text";
  if (const auto* builtin = std::ranges::find(builtins, declared.type, &Builtin::oid); builtin != builtins.end()) {
    column.type = builtin->type;
    cast = builtin->cast;
  } else if (declared.type == numeric_oid) {
    column.type = decimal_for(declared);
    cast = nullptr;
  } else if (!declared.labels.empty()) {
    column.type = "ENUM(" + declared.labels + ")";
  } else if (declared.type == char_oid) {
    column.narrowing = sql::Narrowing::equality;  // The cast drops the padding, which its own `=` ignores.
  }
  for (int i = 0; i < declared.dimensions; ++i) column.type += "[]";
  if (cast != nullptr) column.value = std::format("CAST({{0}} AS {}{})", cast, declared.dimensions > 0 ? "[]" : "");
  if (declared.type == inet_oid && declared.dimensions == 0) column.value = "abbrev({0})";  // The cast adds /32.
  return finished(column, declared);
}

std::optional<sql::Column> column_as(const Declaration& declared, const duckdb::LogicalType& type) {
  const duckdb::LogicalType* leaf = &type;
  while (leaf->id() == duckdb::LogicalTypeId::LIST) leaf = &duckdb::ListType::GetChildType(*leaf);
  const auto name = leaf->IsJSONType() ? "text" : sql::postgres_dialect().type_name(*leaf);
  if (!name) return std::nullopt;
  const std::string value = std::format("CAST({{0}} AS {}{})", *name, leaf == &type ? "" : "[]");
  return finished({.type = sql::type_text(type), .value = value}, declared);
}

}  // namespace aques::sources::postgres

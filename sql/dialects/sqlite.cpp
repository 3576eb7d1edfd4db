// SQLite has only integers, floats, text and blobs. sources/sqlite/ turns what a column holds into these
// forms, and defines the functions whose names start with `aques_`:
//   BOOLEAN and integers up to BIGINT: an integer       DATE, TIME and timestamps: DuckDB's days or microseconds
//   DECIMAL of up to 18 digits: an integer that counts units of the last digit
//   wider integers and decimals: that count as 16 bytes, which sort as the numbers do
//   DOUBLE: a float, never NaN                           VARCHAR and BLOB: text and a blob
#include <duckdb/common/types/decimal.hpp>

#include <cmath>
#include <format>

#include "sql/dialects/rules.hpp"

namespace aques::sql {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

constexpr Kinds counted = kind::date | kind::time | kind::timestamp | kind::instant;
constexpr Kinds ordered = kind::boolean | kind::exact | kind::float64 | kind::text | kind::blob | counted;

bool is_wide(const LogicalType& type) {
  return kind_of(type) == kind::huge_integer || type.InternalType() == duckdb::PhysicalType::INT128;
}

std::optional<std::string> type_name(const LogicalType& type) {
  if ((kind_of(type) & ordered) == 0 || type == LogicalType::UHUGEINT) return {};
  if (kind_of(type) == kind::blob || is_wide(type)) return "BLOB";
  return kind_of(type) == kind::text ? "TEXT" : kind_of(type) == kind::float64 ? "REAL" : "INTEGER";
}

/// The count that stands for an exact number, a date or a time.
duckdb::hugeint_t count_of(const Value& value) {
  if (value.type().IsIntegral() || value.type() == LogicalType::BOOLEAN) return value.GetValue<duckdb::hugeint_t>();
  return duckdb::IntegralValue::Get(value);
}

std::optional<std::string> literal(const Value& value) {
  if (!type_name(value.type())) return {};
  if (value.IsNull()) return "NULL";
  switch (kind_of(value.type())) {
    case kind::text:
      if (duckdb::StringValue::Get(value).contains('\0')) return {};
      return quoted(duckdb::StringValue::Get(value), '\'');
    case kind::blob: {
      std::string text = "x'";
      for (const char byte : duckdb::StringValue::Get(value)) text += std::format("{:02x}", byte);
      return text + "'";
    }
    case kind::float64:
      // SQLite's own reading of digits can be off by one bit.
      if (std::isnan(value.GetValue<double>())) return {};
      return "aques_double('" + value.ToString() + "')";
    default: break;
  }
  const duckdb::hugeint_t count = count_of(value);
  if (is_wide(value.type()))
    return std::format("x'{:016x}{:016x}'", static_cast<uint64_t>(count.upper ^ INT64_MIN), count.lower);
  return count < 0 ? "(" + count.ToString() + ")" : count.ToString();
}

Pattern widen(const Call& call) {
  if (!widens_exactly(call) || !type_name(call.result)) return {};
  const auto& from = call.arguments[0].type;
  const int digits = scale_of(call.result) - scale_of(from);
  if (digits == 0 && is_wide(from) == is_wide(call.result)) return "{0}";
  if (is_wide(call.result)) return std::format("aques_wide({{0}}, {})", digits);
  return std::format("({{0}} * 1{})", std::string(static_cast<size_t>(digits), '0'));
}

Pattern to_double(const Call& call) {
  constexpr int exact_digits = 15;
  const auto& from = call.arguments[0].type;
  if (!gives<kind::float64>(call) || is_wide(from)) return {};
  if (scale_of(from) == 0) return "CAST({0} AS REAL)";
  if (duckdb::DecimalType::GetWidth(from) > exact_digits) return {};
  return std::format("(CAST({{0}} AS REAL) / 1{})", std::string(static_cast<size_t>(scale_of(from)), '0'));
}

bool narrow(const Call& call) {
  return gives<kind::exact>(call) && !is_wide(call.result) && !is_wide(call.arguments.front().type) &&
         !is_wide(call.arguments.back().type);
}

// Not arithmetic on floats: infinity minus infinity is NaN in DuckDB, and NULL there.
// Not LIKE, lower or upper: 'a' LIKE 'A' there, and upper('é') is 'é'.
// Not length or substr: they stop at a NUL.
std::vector<Rule> scalar_rules() {
  constexpr Kinds text = kind::text;
  constexpr Kinds whole = kind::machine_integer;
  std::vector<Rule> rules{
      {"IS DISTINCT FROM", {ordered, ordered}, "({0} IS NOT {1})"},
      {"IS NOT DISTINCT FROM", {ordered, ordered}, "({0} IS {1})"},
      {"group", {ordered}, "{0}"},
      {"order", {ordered}, "{0}"},
      {"//", {whole, whole}, "({0} / {1})"},
      {"%", {whole, whole}, "({0} % {1})"},
      {"-", {kind::exact}, "(- {0})", narrow},
      {"abs", {kind::exact}, "abs({0})", narrow},
      {"||", {text, text}, "({0} || {1})"},
      {"contains", {text, text}, "(instr({0}, {1}) > 0)"},
      {"prefix", {text, text}, "(instr({0}, {1}) = 1)"},
      {"starts_with", {text, text}, "(instr({0}, {1}) = 1)"},
      {"suffix", {text, text}, "aques_suffix({0}, {1})"},
      {"~~", {text, text}, "aques_like({0}, {1})"},
      {"!~~", {text, text}, "(NOT aques_like({0}, {1}))"},
  };
  add_comparisons(rules, ordered);
  // An integer that overflows becomes a float there, which the check refuses as DuckDB refuses the overflow.
  for (const std::string_view name : {"+", "-", "*"}) {
    rules.push_back({name, {kind::exact, kind::exact}, std::format("aques_fits({{0}} {} {{1}})", name), narrow});
  }
  for (const std::string_view name : {"cast", "try_cast"}) {
    rules.push_back(computed(name, {kind::exact}, widen));
    rules.push_back(computed(name, {kind::exact}, to_double));
    rules.push_back({name, {kind::boolean}, "{0}", gives<whole>});
  }
  return rules;
}

// SQLite's own sum fails past 64 bits. Over floats, it gives NULL for infinity minus infinity.
std::vector<Rule> aggregate_rules() {
  std::vector<Rule> rules{
      {"count_star", {}, "count(*){over}"},
      {"count", {ordered}, "count({distinct}{0}){over}"},
      {"sum", {kind::exact}, "aques_sum({distinct}{0}){over}"},
      {"min", {ordered}, "min({0}){over}"},
      {"max", {ordered}, "max({0}){over}"},
      {"bool_and", {kind::boolean}, "min({0}){over}"},
      {"bool_or", {kind::boolean}, "max({0}){over}"},
  };
  add_window_functions(rules, ordered);
  return rules;
}

}  // namespace

const Dialect& sqlite_dialect() {
  static const Dialect dialect{.name = "sqlite",
                               .type_name = type_name,
                               .literal = literal,
                               .among = in_list,
                               .scalars = scalar_rules(),
                               .aggregates = aggregate_rules(),
                               .full_join = false,  // It takes quadratic time.
                               .bag_operations = false,
                               .hash_joins = false,
                               .no_limit = "-1",
                               .materialized = "MATERIALIZED",
                               .scan_row_cost = 0.12,
                               .lookup_cost = 1.5,
                               .send_row_cost = 0.15,
                               .key_cost = 1,
                               .max_keys = 200'000};
  return dialect;
}

}  // namespace aques::sql

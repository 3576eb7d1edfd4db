// The form of each type at a MySQL or MariaDB server:
//   BOOLEAN: 0 or 1            integers up to BIGINT: an integer, unsigned only if the type is
//   wider integers and DECIMAL: a DECIMAL or an integer        FLOAT and DOUBLE: a finite DOUBLE
//   VARCHAR and ENUM: UTF-8 in a binary string, the one kind that both compare by bytes and without padding
//   TIMESTAMPTZ: a DATETIME in UTC        DATE, TIME, TIMESTAMP and BLOB: the like type there
#include <duckdb/common/types/decimal.hpp>
#include <duckdb/common/types/timestamp.hpp>

#include <algorithm>
#include <cmath>
#include <format>

#include "sql/dialects/rules.hpp"

namespace aques::sql {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

constexpr int max_scale = 30;
constexpr Kinds numeric = kind::huge_integer | kind::decimal;
constexpr Kinds moment = kind::date | kind::timestamp;
constexpr Kinds ordered = kind::boolean | kind::number | kind::text | kind::blob | moment | kind::time | kind::instant;
constexpr Kinds equatable = ordered | kind::enumeration;

std::optional<std::string> type_name(const LogicalType& type) {
  switch (kind_of(type)) {
    case kind::boolean:
    case kind::small_integer:
    case kind::big_integer: return "SIGNED";
    case kind::huge_integer: return type == LogicalType::UHUGEINT ? Pattern() : "DECIMAL(65,0)";
    // MySQL would clamp a value that does not fit. Given room, it gets as far as the reader, which refuses it.
    case kind::decimal: return scale_of(type) > max_scale ? Pattern() : std::format("DECIMAL(65,{})", scale_of(type));
    case kind::float32:
    case kind::float64: return "DOUBLE";
    case kind::text:
    case kind::enumeration:
    case kind::blob: return "BINARY";
    case kind::date: return "DATE";
    case kind::time: return "TIME(6)";
    case kind::timestamp:
    case kind::instant: return "DATETIME(6)";
    default: return {};
  }
}

std::string binary_literal(const std::string& bytes, bool is_text) {
  if (is_text && !bytes.contains('\\') && !bytes.contains('\0')) return "_binary" + quoted(bytes, '\'');
  std::string text = "_binary x'";
  for (const char byte : bytes) text += std::format("{:02x}", byte);
  return text + "'";
}

std::optional<std::string> literal(const Value& value) {
  const auto type = type_name(value.type());
  if (!type) return {};
  if (value.IsNull()) return "CAST(NULL AS " + *type + ")";
  const Kinds kind = kind_of(value.type());
  if (kind == kind::blob) return binary_literal(duckdb::StringValue::Get(value), false);
  if ((kind & kind::floating) != 0) return std::isfinite(value.GetValue<double>()) ? scientific(value) : Pattern();
  const std::string text = kind == kind::instant
                               ? duckdb::Timestamp::ToString(value.GetValueUnsafe<duckdb::timestamp_t>())
                               : value.ToString();
  if ((kind & (kind::text | kind::enumeration)) != 0) return binary_literal(text, true);
  if ((kind & (kind::boolean | kind::exact)) != 0) return text.starts_with('-') ? "(" + text + ")" : text;
  if (kind == kind::time) return "TIME'" + text + "'";
  if (text.contains("BC") || text.find('-') != 4) return {};  // Its years run to 9999.
  return (kind == kind::date ? "DATE'" : "TIMESTAMP'") + text + "'";
}

void add_comparison_rules(std::vector<Rule>& rules) {
  // IN compares a computed TIME as text, where 00:00:00 is not 00:00:00.000000.
  rules.push_back({"=", {kind::time, kind::time}, "(CAST({0} AS TIME(6)) = {1})"});
  add_comparisons(rules, ordered);
  rules.insert(rules.end(), {{"=", {kind::enumeration, kind::enumeration}, "({0} = {1})"},
                             {"<>", {kind::enumeration, kind::enumeration}, "({0} <> {1})"},
                             {"IS DISTINCT FROM", {equatable, equatable}, "(NOT ({0} <=> {1}))"},
                             {"IS NOT DISTINCT FROM", {equatable, equatable}, "({0} <=> {1})"},
                             // In a window over TIME, MySQL 9.6 gives each NULL a partition and a rank of its own.
                             {"group", {equatable & ~kind::time}, "{0}"},
                             {"order", {kind::time}, "CAST({0} AS DECIMAL(13,6))"},
                             {"order", {ordered}, "{0}"}});
  rules.push_back(computed("order", {kind::enumeration}, [](const Call& call) {
    return enum_labels(mysql_dialect(), call.arguments[0].type).transform([](const std::string& labels) {
      return "NULLIF(FIELD({0}, " + labels + "), 0)";
    });
  }));
}

int added_scale(const Call& call) { return scale_of(call.result) - scale_of(call.arguments[0].type); }

// Not from text: 'abc' is the number 0 there. Not to a narrower type: a value that does not fit is clamped there.
void add_cast_rules(std::vector<Rule>& rules) {
  constexpr Kinds whole = kind::machine_integer;
  for (const std::string_view name : {"cast", "try_cast"}) {
    rules.insert(
        rules.end(),
        {// Arithmetic with an unsigned operand fails below zero.
         {name,
          {whole},
          "CAST({0} AS SIGNED)",
          [](const Call& call) { return widens_to<whole>(call) && call.arguments[0].type.IsUnsigned(); }},
         {name, {kind::exact}, "{0}", [](const Call& call) { return widens_exactly(call) && added_scale(call) == 0; }},
         // A semi-join rounds the value that it looks up to the scale of the other side: 0.1 finds 0.
         {name, {kind::exact}, "CAST({0} AS {type})", widens_exactly},
         {name, {kind::float32}, "{0}", gives<kind::float64>},
         computed(name, {kind::exact},
                  [](const Call& call) { return exact_to_double(call, "DOUBLE", "TRUNCATE({0}, 0)"); }),
         {name, {kind::boolean}, "{0}", gives<whole>},
         {name, {kind::enumeration}, "{0}", gives<kind::text>},
         {name, {whole}, "CAST({0} AS BINARY)", gives<kind::text>},
         {name, {moment}, "CAST({0} AS {type})", gives<moment>}});
  }
  // Sums are cast to a larger scale and the same 38 digits. What does not fit is left to the reader to refuse.
  rules.push_back({"cast", {numeric}, "CAST({0} AS {type})", [](const Call& call) {
                     return gives<kind::decimal>(call) && added_scale(call) >= 0 &&
                            duckdb::DecimalType::GetWidth(call.result) == duckdb::Decimal::MAX_WIDTH_DECIMAL;
                   }});
}

bool exact_there(const Call& call) { return gives<numeric>(call) && scale_of(call.result) <= max_scale; }

// Not least or greatest: least(1, NULL) is 1 in DuckDB, and NULL there.
// Not division by what may be zero: there is no infinity there.
void add_number_rules(std::vector<Rule>& rules) {
  constexpr Kinds whole = kind::machine_integer;
  for (const std::string_view name : {"+", "-", "*"}) {
    const std::string infix = std::format("({{0}} {} {{1}})", name);
    rules.push_back({name, {whole, whole}, infix, gives<whole>});
    // `0.` makes a DECIMAL of an integer, which would overflow at 64 bits.
    rules.push_back({name, {numeric, numeric}, std::format("(({{0}} + 0.) {} {{1}})", name), exact_there});
    // 1e308 * 10 is an error there.
    rules.push_back({name, {kind::float64, kind::float64}, infix, stays_in_range});
  }
  rules.insert(rules.end(),
               {{"//", {whole, whole}, "({0} DIV {1})"},
                {"%", {whole, whole}, "({0} % {1})"},
                {"/",
                 {kind::float64, kind::float64},
                 "({0} / {1})",
                 [](const Call& call) { return stays_in_range(call) && constant_number(call, 1).value_or(0) != 0; }},
                {"-", {whole | kind::floating}, "(- {0})"},
                {"-", {numeric}, "(- ({0} + 0.))"},
                {"abs", {whole | kind::floating}, "ABS({0})"},
                {"abs", {numeric}, "ABS({0} + 0.)"},
                {"floor", {kind::decimal | kind::float64}, "FLOOR({0})"},
                {"ceil", {kind::decimal | kind::float64}, "CEILING({0})"},
                // Not for floats: round(2.5e0) is 3 in DuckDB, and 2 there.
                {"round", {kind::decimal}, "ROUND({0})"},
                {"round", {kind::decimal, kind::small_integer}, "ROUND({0}, {1})", counts_from<0>}});
}

Pattern like(const Pattern& pattern) {
  if (!pattern || pattern->contains('\\')) return {};
  return "({0} LIKE " + binary_literal(*pattern, true) + " ESCAPE '!')";
}

// Not lower or upper: upper('ß') differs. Not trim: DuckDB trims every space of Unicode.
// Not concat or replace: a result longer than max_allowed_packet is NULL there.
void add_text_rules(std::vector<Rule>& rules) {
  constexpr Kinds text = kind::text;
  constexpr Kinds whole = kind::machine_integer;
  const std::string characters = "CONVERT({0} USING utf8mb4)";
  for (const std::string_view name : {"prefix", "starts_with"}) {
    rules.push_back(computed(name, {text, text}, [](const Call& call) { return like(like_pattern(call, "", "%")); }));
  }
  for (const std::string_view name : {"suffix", "ends_with"}) {
    rules.push_back(computed(name, {text, text}, [](const Call& call) { return like(like_pattern(call, "%", "")); }));
  }
  for (const std::string_view name : {"substring", "substr"}) {
    rules.push_back({name, {text, whole}, "CAST(SUBSTRING(" + characters + ", {1}) AS BINARY)", plain_substring});
    rules.push_back(
        {name, {text, whole, whole}, "CAST(SUBSTRING(" + characters + ", {1}, {2}) AS BINARY)", plain_substring});
  }
  // `_` is a character, not a byte, and LIKE always has an escape there.
  const std::string matches =
      characters + " COLLATE utf8mb4_bin LIKE CONVERT(REPLACE({1}, '!', '!!') USING utf8mb4) ESCAPE '!'";
  rules.insert(rules.end(),
               {{"~~", {text, text}, "(" + matches + ")"},
                {"!~~", {text, text}, "(NOT (" + matches + "))"},
                {"contains", {text, text}, "(INSTR({0}, {1}) > 0)"},
                {"length", {text}, "CHAR_LENGTH(" + characters + ")"},
                {"strlen", {text}, "LENGTH({0})"},
                {"left", {text, whole}, "CAST(LEFT(" + characters + ", {1}) AS BINARY)", counts_from<0>},
                {"right", {text, whole}, "CAST(RIGHT(" + characters + ", {1}) AS BINARY)", counts_from<0>}});
}

// Not adding to a date: the day after 9999-12-31 is NULL there.
void add_time_rules(std::vector<Rule>& rules) {
  // YEAR() has a type of its own, under which 70 equals 1970.
  rules.push_back({"year", {moment}, "EXTRACT(YEAR FROM {0})"});
  for (const std::string_view name : {"quarter", "month", "day"}) {
    rules.push_back({name, {moment}, std::format("EXTRACT({} FROM {{0}})", name)});
  }
  for (const std::string_view name : {"hour", "minute"}) {
    rules.push_back({name, {kind::timestamp | kind::time}, std::format("EXTRACT({} FROM {{0}})", name)});
  }
  rules.push_back({"-", {kind::date, kind::date}, "DATEDIFF({0}, {1})"});
}

std::vector<Rule> scalar_rules() {
  std::vector<Rule> rules;
  for (const auto add : {add_comparison_rules, add_cast_rules, add_number_rules, add_text_rules, add_time_rules})
    add(rules);
  return rules;
}

// Not avg: over exact types it keeps four more digits there, and no others.
std::vector<Rule> aggregate_rules() {
  std::vector<Rule> rules{
      {"count_star", {}, "COUNT(*){over}"},
      {"count", {equatable}, "COUNT({distinct}{0}){over}"},
      {"sum", {kind::exact}, "SUM({distinct}{0}){over}"},
      // The product turns an overflow, which would read as 0, into an error.
      {"sum", {kind::float64}, "(SUM({distinct}{0}){over} * 1e0)"},
      {"min", {ordered}, "MIN({0}){over}"},
      {"max", {ordered}, "MAX({0}){over}"},
      {"bool_and", {kind::boolean}, "MIN({0}){over}"},
      {"bool_or", {kind::boolean}, "MAX({0}){over}"},
  };
  add_window_functions(rules, equatable);
  // MariaDB's lag and lead take no default, and MySQL's ranks are unsigned.
  std::erase_if(rules, [](const Rule& rule) { return rule.arguments.size() == 3 || rule.name == "ntile"; });
  for (auto& rule : rules) {
    if (rule.name.ends_with("rank") || rule.name == "row_number") rule.pattern = "CAST(" + rule.pattern + " AS SIGNED)";
  }
  return rules;
}

}  // namespace

const Dialect& mysql_dialect() {
  static const Dialect dialect{.name = "mysql",
                               .identifier_quote = '`',
                               .type_name = type_name,
                               .literal = literal,
                               .among = in_list,
                               .scalars = scalar_rules(),
                               .aggregates = aggregate_rules(),
                               .full_join = false,
                               // MySQL 9.6 has intersected a constant date with rows that lack it, and found it there.
                               .set_comparisons = false,
                               .bag_operations = false,
                               // It loses rows from a semi-join that also equates stored text with another row's bytes.
                               .narrows_text_joins = false,
                               .nulls_order = false,
                               .no_limit = "18446744073709551615",
                               .scan_row_cost = 0.25,
                               .lookup_cost = 4,
                               .send_row_cost = 0.4,
                               .key_cost = 2,
                               // A longer list outgrows the range optimizer's memory, and no index is used.
                               .max_keys = 25'000};
  return dialect;
}

}  // namespace aques::sql

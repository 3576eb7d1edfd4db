// The form of each type at a PostgreSQL server:
//   integers up to BIGINT: any of int2, int4 and int8, so that widening needs no cast and keeps the indexes
//   wider integers and DECIMAL: numeric, of any scale
//   VARCHAR and ENUM: text or varchar in the database's collation, under which equal means the same bytes
//   the rest: the type of the same name
#include <duckdb/common/string_util.hpp>
#include <duckdb/common/types/blob.hpp>
#include <duckdb/common/types/date.hpp>
#include <duckdb/common/types/timestamp.hpp>

#include <algorithm>
#include <format>

#include "sql/dialects/rules.hpp"

namespace aques::sql {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

constexpr Kinds numeric = kind::huge_integer | kind::decimal;
constexpr Kinds moment = kind::date | kind::timestamp;
// Not intervals: '1 month -1 day' equals '29 days' there, and not in DuckDB.
constexpr Kinds ordered = kind::boolean | kind::number | kind::blob | moment | kind::time | kind::instant | kind::uuid;
constexpr Kinds equatable = ordered | kind::text | kind::enumeration;

std::optional<std::string> type_name(const LogicalType& type) {
  switch (kind_of(type)) {
    case kind::boolean: return "bool";
    case kind::small_integer: return type == LogicalType::INTEGER || type == LogicalType::USMALLINT ? "int4" : "int2";
    case kind::big_integer: return "int8";
    case kind::huge_integer: return type == LogicalType::UHUGEINT ? Pattern() : "numeric(39)";
    case kind::decimal: return std::format("numeric({},{})", duckdb::DecimalType::GetWidth(type), scale_of(type));
    case kind::float32: return "float4";
    case kind::float64: return "float8";
    case kind::text:
    case kind::enumeration: return "text";
    case kind::blob: return "bytea";
    case kind::date: return "date";
    case kind::time: return "time";
    case kind::timestamp: return "timestamp";
    case kind::instant: return "timestamptz";
    case kind::interval: return "interval";
    case kind::uuid: return "uuid";
    default: return {};
  }
}

/// `value` as PostgreSQL's input function for its type reads it.
std::optional<std::string> input_text(const Value& value) {
  const Kinds kind = kind_of(value.type());
  if (kind == kind::blob) {
    std::string text = "\\x";
    for (const char byte : duckdb::StringValue::Get(value)) text += std::format("{:02x}", byte);
    return text;
  }
  if (kind == kind::interval) {
    const auto interval = value.GetValue<duckdb::interval_t>();
    return std::format("{:+} months {:+} days {:+} microseconds", interval.months, interval.days, interval.micros);
  }
  std::string text = kind == kind::instant ? duckdb::Timestamp::ToString(value.GetValueUnsafe<duckdb::timestamp_t>())
                                           : value.ToString();
  if ((kind & (moment | kind::instant)) != 0 && !text.ends_with("infinity")) {
    // PostgreSQL's calendar is shorter at both ends.
    if (text.contains("BC") || text.find('-') > 5) return {};
    if (kind == kind::instant) text += "+00";
  }
  if (text.contains('\0')) return {};
  return text;
}

/// Means the same whatever standard_conforming_strings says.
std::string string_literal(const std::string& text) {
  if (!text.contains('\\')) return quoted(text, '\'');
  return "E" + quoted(duckdb::StringUtil::Replace(text, "\\", "\\\\"), '\'');
}

/// Unlike text, varchar lets a comparison with a char(n) column use its index.
std::string literal_type(const LogicalType& type) {
  return (kind_of(type) & (kind::text | kind::enumeration)) != 0 ? "varchar" : *type_name(type);
}

std::optional<std::string> literal(const Value& value) {
  if (!type_name(value.type())) return {};
  if (value.IsNull()) return "NULL::" + literal_type(value.type());
  const auto text = input_text(value);
  if (!text) return {};
  const Kinds kind = kind_of(value.type());
  if ((kind & (kind::boolean | kind::machine_integer)) != 0 || (kind == kind::decimal && text->contains('.'))) {
    return text->starts_with('-') ? "(" + *text + ")" : *text;
  }
  return string_literal(*text) + "::" + literal_type(value.type());
}

std::optional<std::string> among(const Dialect& /*dialect*/, const std::vector<std::string>& columns,
                                 const KeyList& keys, bool indexed) {
  duckdb::vector<std::string> arrays;
  for (size_t i = 0; i < columns.size(); ++i) {
    if ((kind_of(keys.types[i]) & equatable) == 0 || !type_name(keys.types[i])) return {};
    const bool bare = (kind_of(keys.types[i]) & kind::exact) != 0;
    std::string array;
    for (const auto& row : keys.rows) {
      const auto text = input_text(row[i]);
      if (!text) return {};
      array += array.empty() ? '{' : ',';
      if (!bare) array += '"';
      for (const char letter : *text) {
        if (letter == '"' || letter == '\\') array += '\\';
        array += letter;
      }
      if (!bare) array += '"';
    }
    arrays.push_back(string_literal(array + "}") + "::" + literal_type(keys.types[i]) + "[]");
  }
  // ANY is one pass over an index. A semi-join keeps a parallel plan, and hashes integers of different widths too.
  if (indexed && columns.size() == 1) return "(" + columns[0] + " = ANY(" + arrays[0] + "))";
  return std::format("(({}) IN (SELECT * FROM unnest({})))",
                     duckdb::StringUtil::Join(duckdb::vector<std::string>(columns.begin(), columns.end()), ", "),
                     duckdb::StringUtil::Join(arrays, ", "));
}

std::string part(const std::string& alias, uint64_t first, std::optional<uint64_t> end) {
  return std::format("({0}.ctid >= '({1},0)'::tid{2})", alias, first,
                     end ? std::format(" AND {}.ctid < '({},0)'::tid", alias, *end) : "");
}

void add_comparison_rules(std::vector<Rule>& rules) {
  add_comparisons(rules, ordered);
  for (const std::string_view name : {"=", "<>", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"}) {
    rules.push_back({name, {equatable, equatable}, std::format("({{0}} {} {{1}})", name)});
  }
  // Under most collations 'a' < 'B'.
  for (const std::string_view name : {"<", "<=", ">", ">="}) {
    rules.push_back(
        {name, {kind::text, kind::text}, std::format("({{0}} COLLATE \"C\" {} {{1}} COLLATE \"C\")", name)});
  }
  rules.push_back({"group", {equatable}, "{0}"});
  rules.push_back({"order", {ordered}, "{0}"});
  rules.push_back({"order", {kind::text}, "({0} COLLATE \"C\")"});
  rules.push_back(computed("order", {kind::enumeration}, [](const Call& call) {
    return enum_labels(postgres_dialect(), call.arguments[0].type).transform([](const std::string& labels) {
      return "array_position(ARRAY[" + labels + "]::text[], CAST({0} AS text))";
    });
  }));
  for (const std::string_view name : {"least", "greatest"}) {
    for (size_t count = 2; count <= 4; ++count) {
      rules.push_back({name, std::vector(count, ordered), std::string(name) + "({*})"});
    }
  }
}

// Not from text: '1.5' is the INTEGER 2 in DuckDB, and an error there. Not from floats to text: 1.0 is '1.0' in DuckDB,
// and '1' there. Not to or from TIMESTAMPTZ: the time zones may differ.
void add_cast_rules(std::vector<Rule>& rules) {
  for (const std::string_view name : {"cast", "try_cast"}) {
    rules.insert(
        rules.end(),
        {{name, {kind::machine_integer}, "{0}", widens_to<kind::machine_integer>},
         {name, {kind::machine_integer}, "CAST({0} AS numeric)", widens_to<numeric>},
         {name, {numeric}, "{0}", widens_to<numeric>},
         {name, {kind::float32}, "CAST({0} AS float8)", gives<kind::float64>},
         {name, {kind::machine_integer}, "CAST({0} AS float4)", gives<kind::float32>},
         computed(name, {kind::exact}, [](const Call& call) { return exact_to_double(call, "float8", "trunc({0})"); }),
         {name, {kind::boolean}, "CAST({0} AS int4)", gives<kind::machine_integer>},
         {name, {kind::enumeration}, "{0}", gives<kind::text>},
         {name, {kind::machine_integer | kind::boolean | kind::uuid}, "CAST({0} AS text)", gives<kind::text>},
         {name, {kind::timestamp}, "CAST({0} AS date)", gives<kind::date>}});
  }
  // Both round halves away from zero, and both refuse what does not fit.
  rules.push_back({"cast", {kind::exact}, "CAST({0} AS {type})", gives<kind::exact>});
  rules.push_back({"cast", {kind::date}, "CAST({0} AS timestamp)", gives<kind::timestamp>});
}

// Not sqrt, ln, exp or power: exp(1000) is infinity in DuckDB, and an error there.
void add_number_rules(std::vector<Rule>& rules) {
  constexpr Kinds whole = kind::machine_integer;
  for (const std::string_view name : {"+", "-", "*"}) {
    const std::string infix = std::format("({{0}} {} {{1}})", name);
    // The operand may be narrower there than its type says.
    rules.push_back({name, {whole, whole}, std::format("(CAST({{0}} AS {{type}}) {} {{1}})", name), gives<whole>});
    rules.push_back({name, {numeric, numeric}, infix, gives<numeric>});
    // 1e308 * 10 and 1e-308 * 1e-308 are errors there.
    rules.push_back({name, {kind::float64, kind::float64}, infix, stays_in_range});
  }
  rules.insert(
      rules.end(),
      {// Dividing by zero is an error there. In DuckDB it is NULL for exact types, and follows IEEE for floats.
       {"//", {whole, whole}, "(CAST({0} AS {type}) / NULLIF({1}, 0))"},
       {"//", {kind::huge_integer, kind::huge_integer}, "div({0}, NULLIF({1}, 0))"},
       {"%", {kind::exact, kind::exact}, "({0} % NULLIF({1}, 0))", gives<kind::exact>},
       {"/",
        {kind::float64, kind::float64},
        "({0} / {1})",
        [](const Call& call) { return stays_in_range(call) && constant_number(call, 1).value_or(0) != 0; }},
       // atan2 gives the sign of the zero.
       {"/",
        {kind::float64, kind::float64},
        "COALESCE({0} / NULLIF({1}, 0), {0} * 'infinity' * atan2({1}, -1))",
        stays_in_range},
       {"-", {whole}, "(- CAST({0} AS {type}))"},
       {"-", {numeric | kind::floating}, "(- {0})"},
       {"abs", {whole}, "abs(CAST({0} AS {type}))"},
       {"abs", {numeric | kind::floating}, "abs({0})"},
       {"floor", {kind::decimal | kind::float64}, "floor({0})"},
       {"ceil", {kind::decimal | kind::float64}, "ceil({0})"},
       // Not for floats: round(2.5) is 3 in DuckDB, and 2 there.
       {"round", {kind::decimal}, "round({0})"},
       {"round", {kind::decimal, kind::small_integer}, "round({0}, {1})", counts_from<0>},
       {"isnan", {kind::floating}, "({0} = 'NaN')"}});
}

Pattern like(const Pattern& pattern) {
  if (!pattern) return {};
  return "({0} LIKE " + string_literal(*pattern) +
         (pattern->contains('!') || pattern->contains('\\') ? " ESCAPE '!')" : ")");
}

/// For a pattern in ASCII. Beyond A to Z, only the Kelvin sign and the dotted capital I lower into ASCII.
template <bool negated>
Pattern ilike(const Call& call) {
  const auto pattern = constant_text(call, 1);
  if (!pattern || !std::ranges::all_of(*pattern, [](unsigned char letter) { return letter < 0x80; })) return {};
  return std::format("(translate({{0}}, '\u212A\u0130', 'ki') COLLATE \"C\" {}ILIKE {{1}} ESCAPE '')",
                     negated ? "NOT " : "");
}

// Not lower or upper: they follow the server's locale, and upper('é') is 'é' under "C".
// Not regular expressions: '\b' is a word boundary in DuckDB, and a backspace there.
void add_text_rules(std::vector<Rule>& rules) {
  constexpr Kinds text = kind::text;
  constexpr Kinds whole = kind::machine_integer;
  for (const std::string_view name : {"prefix", "starts_with", "^@"}) {
    rules.push_back(computed(name, {text, text}, [](const Call& call) { return like(like_pattern(call, "", "%")); }));
    rules.push_back({name, {text, text}, "starts_with({0}, {1})"});
  }
  for (const std::string_view name : {"suffix", "ends_with"}) {
    rules.push_back(computed(name, {text, text}, [](const Call& call) { return like(like_pattern(call, "%", "")); }));
  }
  for (const std::string_view name : {"substring", "substr"}) {
    rules.push_back({name, {text, whole}, "substr({*})", plain_substring});
    rules.push_back({name, {text, whole, whole}, "substr({*})", plain_substring});
  }
  for (const std::string_view name : {"strpos", "instr", "position"})
    rules.push_back({name, {text, text}, "strpos({*})"});
  // DuckDB trims every space of Unicode.
  for (const auto& [name, theirs] : {std::pair{"trim", "btrim"}, {"ltrim", "ltrim"}, {"rtrim", "rtrim"}}) {
    rules.push_back({name,
                     {text},
                     std::string(theirs) + R"(({0}, E' \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005)"
                                           R"(\u2006\u2007\u2008\u2009\u200A\u202F\u205F\u3000'))"});
    rules.push_back({name, {text, text}, std::string(theirs) + "({*})"});
  }
  for (size_t count = 1; count <= 6; ++count) rules.push_back({"concat", std::vector(count, text), "concat({*})"});
  rules.insert(rules.end(),
               {computed("contains", {text, text}, [](const Call& call) { return like(like_pattern(call, "%", "%")); }),
                {"contains", {text, text}, "(strpos({0}, {1}) > 0)"},
                // A backslash escapes there, and not in DuckDB.
                {"~~", {text, text}, "({0} LIKE {1} ESCAPE '')"},
                {"!~~", {text, text}, "({0} NOT LIKE {1} ESCAPE '')"},
                computed("~~*", {text, text}, ilike<false>),
                computed("!~~*", {text, text}, ilike<true>),
                {"||", {text, text}, "({0} || {1})"},
                {"length", {text}, "length({0})"},
                {"strlen", {text}, "octet_length({0})"},
                {"left", {text, whole}, "left({*})", counts_from<0>},
                {"right", {text, whole}, "right({*})", counts_from<0>},
                {"replace", {text, text, text}, "replace({*})"}});
}

Pattern truncate(const Call& call) {
  const auto unit = constant_text(call, 0);
  for (const char* known : {"year", "quarter", "month", "week", "day", "hour", "minute"}) {
    if (unit == known && gives<moment>(call)) return "CAST(date_trunc({0}, CAST({1} AS timestamp)) AS {type})";
  }
  return {};
}

/// A step so short that it leaves PostgreSQL's calendar only from the first or last centuries of it.
bool short_step(const Call& call) {
  constexpr int64_t century_days = 36525;
  const Value* step = call.arguments[1].constant;
  if (step == nullptr || step->IsNull()) return false;
  if (step->type().IsIntegral()) return std::abs(step->GetValue<int64_t>()) <= century_days;
  const auto [months, days, microseconds] = step->GetValue<duckdb::interval_t>();
  return std::abs(int64_t{months}) * 30 + std::abs(int64_t{days}) +
             std::abs(microseconds / duckdb::Interval::MICROS_PER_DAY) <=
         century_days;
}

void add_time_rules(std::vector<Rule>& rules) {
  // The year of infinity is NULL in DuckDB, and 1 BC is its year 0.
  rules.push_back(
      {"year",
       {moment},
       "CASE WHEN isfinite({0}) THEN CAST(extract(year FROM {0}) AS int4) + CAST({0} < '0001-01-01' AS int4) END"});
  for (const auto& [name, field] : {std::pair{"quarter", "quarter"},
                                    {"month", "month"},
                                    {"week", "week"},
                                    {"day", "day"},
                                    {"dayofweek", "dow"},
                                    {"isodow", "isodow"},
                                    {"dayofyear", "doy"}}) {
    rules.push_back({name, {moment}, std::format("CAST(extract({} FROM {{0}}) AS int4)", field)});
  }
  for (const std::string_view name : {"hour", "minute"}) {
    rules.push_back({name, {kind::timestamp | kind::time}, std::format("CAST(extract({} FROM {{0}}) AS int4)", name)});
  }
  rules.push_back(computed("date_trunc", {kind::text, moment}, truncate));
  for (const std::string_view name : {"+", "-"}) {
    const std::string infix = std::format("({{0}} {} {{1}})", name);
    rules.push_back({name, {kind::date, kind::small_integer}, infix, short_step});
    rules.push_back({name, {moment, kind::interval}, infix, short_step});
  }
  // Subtracting infinity is an error there. DuckDB takes it for the largest INTEGER.
  const auto days = [](std::string_view date) {
    return std::format(
        "CASE {0} WHEN 'infinity' THEN 2147483647 WHEN '-infinity' THEN -2147483647 ELSE {0} - '1970-01-01' END", date);
  };
  rules.push_back({"-", {kind::date, kind::date}, std::format("(CAST({} AS int8) - {})", days("{0}"), days("{1}"))});
}

std::vector<Rule> scalar_rules() {
  std::vector<Rule> rules;
  for (const auto add : {add_comparison_rules, add_cast_rules, add_number_rules, add_text_rules, add_time_rules})
    add(rules);
  return rules;
}

/// A sum that overflows is an error there. So the largest values are summed apart, scaled down by 2^64.
std::string unbounded_sum() {
  const std::string large = "sum({distinct}CASE WHEN abs({0}) >= 1e270 THEN {0} / 2 ^ 64 ELSE 0 END){over}";
  return "(sum({distinct}CASE WHEN abs({0}) >= 1e270 THEN 0 ELSE {0} END){over} + " + large + " * CASE WHEN abs(" +
         large + ") >= 2 ^ 960 THEN 'infinity' ELSE 2 ^ 64 END)";
}

// Not avg, stddev or variance: they round differently, and avg(1e200, -1e200) overflows there.
// Not string_agg, first or list: they depend on the order of the rows.
std::vector<Rule> aggregate_rules() {
  constexpr Kinds has_extremes = ordered & ~(kind::boolean | kind::blob | kind::uuid);
  std::vector<Rule> rules{
      {"count_star", {}, "count(*){over}"},
      {"count", {equatable}, "count({distinct}{0}){over}"},
      {"sum", {kind::machine_integer}, "CAST(sum({distinct}{0}){over} AS numeric)"},
      {"sum", {numeric}, "sum({distinct}{0}){over}"},
      {"sum", {kind::float64}, "sum({distinct}{0}){over}", stays_in_range},
      {"sum", {kind::float64}, unbounded_sum()},
      {"min", {has_extremes}, "min({0}){over}"},
      {"max", {has_extremes}, "max({0}){over}"},
      {"min", {kind::text}, "(min({0} COLLATE \"C\"){over} COLLATE \"default\")"},
      {"max", {kind::text}, "(max({0} COLLATE \"C\"){over} COLLATE \"default\")"},
      {"min", {kind::boolean}, "bool_and({0}){over}"},
      {"max", {kind::boolean}, "bool_or({0}){over}"},
      {"bool_and", {kind::boolean}, "bool_and({0}){over}"},
      {"bool_or", {kind::boolean}, "bool_or({0}){over}"},
      {"percent_rank", {}, "percent_rank(){over}"},
      {"cume_dist", {}, "cume_dist(){over}"},
  };
  add_window_functions(rules, equatable);
  return rules;
}

}  // namespace

const Dialect& postgres_dialect() {
  static const Dialect dialect{.name = "postgres",
                               .type_name = type_name,
                               .literal = literal,
                               .among = among,
                               .part = part,
                               .scalars = scalar_rules(),
                               .aggregates = aggregate_rules(),
                               .grouping_sets = true,
                               .materialized = "MATERIALIZED",
                               .key_cost = 2.5};
  return dialect;
}

}  // namespace aques::sql

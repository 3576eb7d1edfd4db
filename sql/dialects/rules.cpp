#include "sql/dialects/rules.hpp"

#include <duckdb/common/types/decimal.hpp>

#include <format>

namespace aques::sql {
namespace {

/// A brace could be taken for a placeholder.
bool fits_pattern(std::string_view text) { return !text.contains('{') && !text.contains('\0'); }

}  // namespace

Rule computed(std::string_view name, std::vector<Kinds> arguments, Pattern (*pattern_of)(const Call&)) {
  return {.name = name, .arguments = std::move(arguments), .pattern_of = pattern_of};
}

void add_window_functions(std::vector<Rule>& rules, Kinds kinds) {
  for (const std::string_view name : {"row_number", "rank", "dense_rank"}) {
    rules.push_back({name, {}, std::string(name) + "(){over}"});
  }
  for (const std::string_view name : {"first_value", "last_value", "lag", "lead"}) {
    rules.push_back({name, {kinds}, std::string(name) + "({0}){over}"});
  }
  // MySQL takes nothing but bare digits for these counts.
  static constexpr auto digits = [](const Call& call, size_t argument, std::string_view form) -> Pattern {
    const auto count = constant_number(call, argument);
    if (!count || *count < 1 || *count > INT32_MAX) return {};
    return std::format("{}{}{}){{over}}", form, static_cast<int>(*count), call.arguments.size() > 2 ? ", {2}" : "");
  };
  rules.push_back(
      computed("ntile", {kind::machine_integer}, [](const Call& call) { return digits(call, 0, "ntile("); }));
  for (const auto& arguments : {std::vector{kinds, kind::machine_integer}, {kinds, kind::machine_integer, kinds}}) {
    rules.push_back(computed("lag", arguments, [](const Call& call) { return digits(call, 1, "lag({0}, "); }));
    rules.push_back(computed("lead", arguments, [](const Call& call) { return digits(call, 1, "lead({0}, "); }));
  }
}

std::optional<double> constant_number(const Call& call, size_t argument) {
  const auto* value = call.arguments[argument].constant;
  if (value == nullptr || value->IsNull() || !value->type().IsNumeric()) return {};
  return value->GetValue<double>();
}

std::optional<std::string> constant_text(const Call& call, size_t argument) {
  const auto* value = call.arguments[argument].constant;
  if (value == nullptr || value->IsNull() || !fits_pattern(duckdb::StringValue::Get(*value))) return {};
  return duckdb::StringValue::Get(*value);
}

int scale_of(const duckdb::LogicalType& type) {
  return kind_of(type) == kind::decimal ? duckdb::DecimalType::GetScale(type) : 0;
}

Pattern enum_labels(const Dialect& dialect, const duckdb::LogicalType& type) {
  std::string list;
  for (duckdb::idx_t i = 0; i < duckdb::EnumType::GetSize(type); ++i) {
    const auto label = dialect.literal(duckdb::Value(duckdb::EnumType::GetString(type, i)));
    if (!label || !fits_pattern(*label)) return {};
    list += (i > 0 ? ", " : "") + *label;
  }
  return list;
}

bool plain_substring(const Call& call) { return counts_from<0>(call) && *constant_number(call, 1) >= 1; }

bool stays_in_range(const Call& call) {
  constexpr int safe_magnitude = 280;
  int magnitude = 0;
  for (const auto& argument : call.arguments) magnitude += argument.magnitude;
  return gives<kind::float64>(call) && magnitude <= safe_magnitude;
}

Pattern exact_to_double(const Call& call, std::string_view double_name, std::string_view whole) {
  constexpr int exact_digits = 15;
  const auto& from = call.arguments[0].type;
  if (!gives<kind::float64>(call)) return {};
  const auto cast = [&](std::string_view value) { return std::format("CAST({} AS {})", value, double_name); };
  uint8_t width = 0;
  uint8_t scale = 0;
  from.GetDecimalProperties(width, scale);
  if (width <= exact_digits || (kind_of(from) & kind::machine_integer) != 0) return cast("{0}");
  if (scale > exact_digits) return {};

  // Past 2^53 units, DuckDB converts the digits on either side of the point apart.
  if (scale == 0) return cast("{0}");
  std::string limit = "9007199254740992";
  limit.insert(limit.size() - scale, ".");
  return std::format("CASE WHEN abs({{0}}) <= {} THEN {} ELSE {} + {} END", limit, cast("{0}"), cast(whole),
                     cast(std::format("{{0}} - {}", whole)));
}

Pattern like_pattern(const Call& call, std::string_view before, std::string_view after) {
  const auto text = constant_text(call, 1);
  if (!text) return {};
  std::string pattern(before);
  for (const char letter : *text) {
    if (letter == '%' || letter == '_' || letter == '!') pattern += '!';
    pattern += letter;
  }
  return pattern.append(after);
}

std::string scientific(const duckdb::Value& value) {
  const std::string text = std::format("{}", value.GetValue<double>());
  const std::string number = text.contains('e') ? text : text + "e0";
  return text.starts_with('-') ? "(" + number + ")" : number;
}

}  // namespace aques::sql

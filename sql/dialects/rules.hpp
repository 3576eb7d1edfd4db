#pragma once
// What the dialects of other engines build their rules from.

#include "sql/dialects/dialect.hpp"

namespace aques::sql {

namespace kind {
/// The integers that every engine holds in 64 bits.
inline constexpr Kinds machine_integer = small_integer | big_integer;
}  // namespace kind

using Pattern = std::optional<std::string>;

/// A rule whose pattern depends on the call.
Rule computed(std::string_view name, std::vector<Kinds> arguments, Pattern (*pattern_of)(const Call&));

/// Adds the window functions that mean the same everywhere, for values of `kinds`.
void add_window_functions(std::vector<Rule>& rules, Kinds kinds);

/// The argument's value, if it is a literal number other than NULL.
std::optional<double> constant_number(const Call& call, size_t argument);
/// The argument's value, if it is a literal text that may stand in a pattern.
std::optional<std::string> constant_text(const Call& call, size_t argument);
/// The digits after the point of an integer or decimal type.
int scale_of(const duckdb::LogicalType& type);
/// An enum's labels in order, as a list of the dialect's literals that may stand in a pattern.
Pattern enum_labels(const Dialect& dialect, const duckdb::LogicalType& type);

/// Guard: the result is of one of `kinds`.
template <Kinds kinds>
bool gives(const Call& call) {
  return (kind_of(call.result) & kinds) != 0;
}

/// Guard: the cast keeps every value, and its result is of one of `kinds`.
template <Kinds kinds>
bool widens_to(const Call& call) {
  return gives<kinds>(call) && widens_exactly(call);
}

/// Guard: each argument after the first is a literal from `least` up to the largest INTEGER.
template <int least>
bool counts_from(const Call& call) {
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    const auto number = constant_number(call, i);
    if (!number || *number < least || *number > INT32_MAX) return false;
  }
  return true;
}

/// Guard for substring: engines differ before the first character and on negative lengths.
/// substring('abc', -1, 1) is 'c' in DuckDB and '' in PostgreSQL; substring('abc', 0, 2) is 'a', and '' in MySQL.
bool plain_substring(const Call& call);

/// Guard: no sum, product or quotient of the floating-point arguments can overflow or underflow.
bool stays_in_range(const Call& call);

/// A cast from an exact type to DOUBLE that rounds as DuckDB's does. From 2^64 up, the last bit may differ.
/// `double_name` is the target's name for DOUBLE, and `whole` its pattern for the digits before the point.
Pattern exact_to_double(const Call& call, std::string_view double_name, std::string_view whole);

/// The LIKE pattern, with `!` as its escape, that has the call's second argument between `before` and `after`.
Pattern like_pattern(const Call& call, std::string_view before, std::string_view after);

/// A finite DOUBLE or FLOAT in the fewest digits that give the same DOUBLE, with an exponent.
std::string scientific(const duckdb::Value& value);

}  // namespace aques::sql

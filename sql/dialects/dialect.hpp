#pragma once
// Private to sql/: it includes DuckDB.

#include <duckdb/common/types/value.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aques::sql {

/// A set of families of DuckDB types, by which rules are typed.
using Kinds = uint32_t;

namespace kind {
inline constexpr Kinds boolean = 1U << 0;
inline constexpr Kinds small_integer = 1U << 1;  ///< Those that fit INTEGER.
inline constexpr Kinds big_integer = 1U << 2;    ///< BIGINT and UINTEGER.
inline constexpr Kinds huge_integer = 1U << 3;   ///< UBIGINT and the 128-bit ones.
inline constexpr Kinds decimal = 1U << 4;
inline constexpr Kinds float32 = 1U << 5;
inline constexpr Kinds float64 = 1U << 6;
inline constexpr Kinds text = 1U << 7;  ///< VARCHAR that compares by bytes; not JSON, and not with a collation.
inline constexpr Kinds blob = 1U << 8;
inline constexpr Kinds date = 1U << 9;
inline constexpr Kinds time = 1U << 10;
inline constexpr Kinds timestamp = 1U << 11;  ///< In microseconds, without a zone.
inline constexpr Kinds instant = 1U << 12;    ///< TIMESTAMPTZ.
inline constexpr Kinds interval = 1U << 13;
inline constexpr Kinds uuid = 1U << 14;
inline constexpr Kinds enumeration = 1U << 15;
inline constexpr Kinds other = 1U << 16;

inline constexpr Kinds integer = small_integer | big_integer | huge_integer;
inline constexpr Kinds exact = integer | decimal;
inline constexpr Kinds floating = float32 | float64;
inline constexpr Kinds number = exact | floating;
inline constexpr Kinds any = ~Kinds{0};
}  // namespace kind

/// The family of `type`.
Kinds kind_of(const duckdb::LogicalType& type);

/// One use of an operator, function, cast or aggregate, as a rule's guard sees it.
struct Call {
  struct Argument {
    duckdb::LogicalType type;
    const duckdb::Value* constant = nullptr;  ///< Set where the argument is a literal.
    /// A floating-point argument is zero, not finite, or between 10^-n and 10^n in size.
    int magnitude = 0;
  };
  std::vector<Argument> arguments;
  duckdb::LogicalType result;
};

/// Says that a target computes something exactly as DuckDB does. What no rule allows is not sent.
///
/// A value of DuckDB type T always has, at the target, the one form that the source's reader decodes for T.
/// Columns and literals start in that form, and every pattern must keep it.
struct Rule {
  /// DuckDB's name for a function or aggregate (`~~` is LIKE), a comparison (`=`, `<>`, `<`, `<=`, `>`, `>=`,
  /// `IS DISTINCT FROM`, `IS NOT DISTINCT FROM`), or one of these:
  ///  - `cast`: CAST; `try_cast`: TRY_CAST;
  ///  - `group`: a key of GROUP BY, DISTINCT, PARTITION BY or a set operation;
  ///  - `order`: a sort key.
  std::string_view name;
  std::vector<Kinds> arguments;
  /// `{0}` to `{9}` are the arguments, `{*}` all of them, and `{type}` the target's name for the result type.
  /// In an aggregate, `{distinct}` comes before the argument, and `{over}` where a window clause would go.
  std::string pattern;
  bool (*guard)(const Call&) = nullptr;  ///< A further condition.
  /// The pattern is a predicate that may match more rows than DuckDB's. It narrows a scan, and is checked again.
  bool superset = false;
  /// Gives the pattern, where it depends on the call's types or constants. Nothing refuses the call.
  std::optional<std::string> (*pattern_of)(const Call&) = nullptr;
};

/// Rows of join keys, none of them NULL.
struct KeyList {
  std::vector<duckdb::LogicalType> types;
  std::vector<std::vector<duckdb::Value>> rows;
};

/// What a target's SQL looks like, and what may be sent to it.
struct Dialect {
  std::string_view name;
  char identifier_quote = '"';

  /// The target's name for `type` in a CAST; nothing if it cannot compute with such values.
  std::optional<std::string> (*type_name)(const duckdb::LogicalType& type) = nullptr;
  /// `value`, which may be NULL, as SQL that needs no parentheses; nothing if the target cannot hold it.
  std::optional<std::string> (*literal)(const duckdb::Value& value) = nullptr;
  /// A predicate: `columns` equal one of the rows of `keys`, of which there is at least one. Nothing if a key
  /// cannot be written. `indexed` says that the rows are few, and that the target should look each one up.
  std::optional<std::string> (*among)(const Dialect& dialect, const std::vector<std::string>& columns,
                                      const KeyList& keys, bool indexed) = nullptr;
  /// A predicate for the rows of table `alias` in blocks `first` up to `end`, or to the last if there is no `end`.
  std::string (*part)(const std::string& alias, uint64_t first, std::optional<uint64_t> end) = nullptr;

  std::vector<Rule> scalars;
  std::vector<Rule> aggregates;  ///< Window functions too.

  bool full_join = true;
  bool set_comparisons = true;  ///< INTERSECT and EXCEPT.
  bool bag_operations = true;   ///< INTERSECT ALL and EXCEPT ALL.
  /// It is sent SEMI JOIN and ANTI JOIN by those names, and not as EXISTS.
  bool named_semi_joins = false;
  /// A join on text may compare the bare columns too, for their indexes.
  bool narrows_text_joins = true;
  /// Its product of two decimals of 18 digits never overflows.
  bool wide_decimals = true;
  bool grouping_sets = false;
  /// It has a join for any condition that is better than comparing every pair of rows.
  bool joins_without_equality = false;
  /// It has hash joins, also for EXISTS. Otherwise it gets only IN, and joins on columns that it can index.
  bool hash_joins = true;
  bool nulls_order = true;             ///< NULLS FIRST and NULLS LAST.
  std::string_view no_limit = "ALL";   ///< What follows LIMIT where there is only an OFFSET.
  std::string_view materialized = "";  ///< The word that makes a CTE run once.
  size_t max_join_tables = 60;

  // What the target's work costs, in microseconds, for the choice between plans.
  double scan_row_cost = 0.08;  ///< Passing over a row of a table.
  double lookup_cost = 4;       ///< Finding a row through an index.
  double send_row_cost = 0.25;  ///< Returning a row, its bytes aside.
  double key_cost = 0.8;        ///< Taking in one join key.
  size_t max_keys = 1'000'000;
};

/// The dialect called `name`. Throws Error if there is none.
const Dialect& dialect_named(std::string_view name);

const Dialect& duckdb_dialect();
const Dialect& peer_dialect();
const Dialect& postgres_dialect();
const Dialect& mysql_dialect();
const Dialect& sqlite_dialect();

/// `text` between two of `quote`, with those inside it doubled.
/// It is an object, so that a std::string argument does not find std::quoted instead.
inline constexpr auto quoted = [](std::string_view text, char quote) {
  std::string result(1, quote);
  for (const char letter : text) result.append(letter == quote ? 2 : 1, letter);
  return result + quote;
};

/// `Dialect::among` as a plain IN list of the dialect's literals.
std::optional<std::string> in_list(const Dialect& dialect, const std::vector<std::string>& columns, const KeyList& keys,
                                   bool indexed);

/// Adds to `rules` the six ordinary comparisons of two values of `kinds`.
void add_comparisons(std::vector<Rule>& rules, Kinds kinds);

/// Guard: the cast keeps every value of an integer or decimal type.
bool widens_exactly(const Call& call);

}  // namespace aques::sql

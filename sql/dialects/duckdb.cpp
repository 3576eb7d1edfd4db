// DuckDB means by SQL what we mean, so these lists leave out only what depends on where or when it runs: time zones,
// clocks, random numbers and the order of rows. Functions that keep an argument out of their bound form are left
// out too, since their call cannot be written back.
#include <algorithm>

#include "sql/dialects/dialect.hpp"
#include "sql/packed_keys.hpp"
#include "sql/types.hpp"

namespace aques::sql {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

constexpr Kinds comparable = kind::any & ~kind::other;
constexpr Kinds zoneless = comparable & ~kind::instant;

std::optional<std::string> type_name(const LogicalType& type) {
  if (kind_of(type) == kind::other) return {};
  return type_text(type);
}

std::optional<std::string> literal(const duckdb::Value& value) {
  const auto type = type_name(value.type());
  if (!type) return {};
  if (value.IsNull()) return "CAST(NULL AS " + *type + ")";
  std::string text = value.ToString();
  if (text.contains('\0')) return {};
  switch (value.type().id()) {
    case LogicalTypeId::BOOLEAN: return text;
    case LogicalTypeId::VARCHAR: return quoted(text, '\'');
    case LogicalTypeId::INTEGER:
      if (!text.starts_with('-')) return text;
      break;
    default: break;
  }
  return quoted(text, '\'') + "::" + *type;
}

std::vector<Rule> scalar_rules() {
  std::vector<Rule> rules{
      {"IS DISTINCT FROM", {comparable, comparable}, "({0} IS DISTINCT FROM {1})"},
      {"IS NOT DISTINCT FROM", {comparable, comparable}, "({0} IS NOT DISTINCT FROM {1})"},
      {"group", {comparable}, "{0}"},
      {"order", {comparable}, "{0}"},
      {"-", {kind::number}, "(- {0})"},
  };
  add_comparisons(rules, comparable);
  const auto gives_zoneless = [](const Call& call) { return (kind_of(call.result) & zoneless) != 0; };
  rules.push_back({"cast", {zoneless}, "CAST({0} AS {type})", gives_zoneless});
  rules.push_back({"try_cast", {zoneless}, "TRY_CAST({0} AS {type})", gives_zoneless});

  // Bound again, arithmetic on decimals that are already widened would be widened once more.
  const auto gives_decimal = [](const Call& call) { return kind_of(call.result) == kind::decimal; };
  for (const std::string_view name : {"+", "-", "*", "/", "//", "%", "||", "&", "|", "~~", "!~~", "~~*", "!~~*"}) {
    const std::string infix = "{0} " + std::string(name) + " {1}";
    rules.push_back({name, {zoneless, zoneless}, "CAST(" + infix + " AS {type})", gives_decimal});
    rules.push_back({name, {zoneless, zoneless}, "(" + infix + ")", gives_zoneless});
  }
  for (const std::string_view name : {"abs",
                                      "ceil",
                                      "floor",
                                      "round",
                                      "trunc",
                                      "sign",
                                      "sqrt",
                                      "ln",
                                      "log10",
                                      "exp",
                                      "pow",
                                      "power",
                                      "isnan",
                                      "isinf",
                                      "isfinite",
                                      "least",
                                      "greatest",
                                      "prefix",
                                      "suffix",
                                      "contains",
                                      "starts_with",
                                      "ends_with",
                                      "length",
                                      "strlen",
                                      "lower",
                                      "upper",
                                      "substring",
                                      "substr",
                                      "left",
                                      "right",
                                      "trim",
                                      "ltrim",
                                      "rtrim",
                                      "replace",
                                      "concat",
                                      "concat_ws",
                                      "strpos",
                                      "instr",
                                      "position",
                                      "split_part",
                                      "md5",
                                      "year",
                                      "quarter",
                                      "month",
                                      "week",
                                      "day",
                                      "dayofweek",
                                      "dayofyear",
                                      "isodow",
                                      "hour",
                                      "minute",
                                      "second",
                                      "epoch",
                                      "date_part",
                                      "date_diff",
                                      "date_trunc",
                                      "strftime",
                                      "regexp_matches",
                                      "regexp_full_match",
                                      "like_escape",
                                      "not_like_escape"}) {
    const std::string call = quoted(name, '"') + "({*})";
    for (size_t count = 1; count <= 4; ++count) {
      rules.push_back({name, std::vector<Kinds>(count, zoneless), "CAST(" + call + " AS {type})", gives_decimal});
      rules.push_back({name, std::vector<Kinds>(count, zoneless), call, gives_zoneless});
    }
  }
  return rules;
}

std::vector<Rule> aggregate_rules() {
  std::vector<Rule> rules{
      {"count_star", {}, "count(*){over}"},
      {"count", {kind::any}, "count({distinct}{0}){over}"},
      {"min", {comparable}, "min({0}){over}"},
      {"max", {comparable}, "max({0}){over}"},
  };
  for (const std::string_view name : {"sum", "avg", "stddev", "stddev_samp", "stddev_pop", "variance", "var_samp",
                                      "var_pop", "bool_and", "bool_or"}) {
    rules.push_back({name, {kind::number | kind::boolean}, std::string(name) + "({distinct}{0}){over}"});
  }
  for (const std::string_view name : {"row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lead",
                                      "lag", "first_value", "last_value"}) {
    for (size_t count = 0; count <= 3; ++count) {
      rules.push_back({name, std::vector<Kinds>(count, comparable), std::string(name) + "({*}){over}"});
    }
  }
  return rules;
}

/// A short list stays an IN, from which the peer can tell more, such as which partitions it need not read.
std::optional<std::string> among_for_peer(const Dialect& dialect, const std::vector<std::string>& columns,
                                          const KeyList& keys, bool indexed) {
  constexpr size_t max_listed_keys = 8;
  return keys.rows.size() > max_listed_keys ? call_among_keys(columns, keys, indexed)
                                            : in_list(dialect, columns, keys, indexed);
}

Dialect make_dialect(std::string_view name) {
  return {.name = name,
          .type_name = type_name,
          .literal = literal,
          .among = in_list,
          .scalars = scalar_rules(),
          .aggregates = aggregate_rules(),
          // It cannot turn every EXISTS back into a join: not one over a full join, say.
          .named_semi_joins = true,
          .wide_decimals = false,
          .grouping_sets = true,
          .joins_without_equality = true,
          .materialized = "MATERIALIZED",
          .max_join_tables = 200,
          .scan_row_cost = 0.02,
          .send_row_cost = 0.02,
          .key_cost = 12,
          .max_keys = 20'000};
}

}  // namespace

const Dialect& duckdb_dialect() {
  static const Dialect dialect = make_dialect("duckdb");
  return dialect;
}

const Dialect& peer_dialect() {
  static const Dialect dialect = [] {
    // Behind a peer there is a link, and usually a database.
    Dialect peer = make_dialect("peer");
    peer.among = among_for_peer;
    peer.scan_row_cost = 0.08;
    peer.send_row_cost = 2;
    peer.key_cost = 5;
    peer.max_keys = 500'000;
    return peer;
  }();
  return dialect;
}

}  // namespace aques::sql

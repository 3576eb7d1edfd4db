#include "sql/write/expression_writer.hpp"

#include <algorithm>
#include <cmath>

#include "sql/packed_keys.hpp"
#include "sql/types.hpp"
#include "sql/write/gaps.hpp"

namespace aques::sql {
namespace {

/// Patterns may repeat their arguments, so nested ones can grow without bound.
constexpr size_t max_term_bytes = size_t{16} << 20;

constexpr Kinds key_kinds =
    kind::exact | kind::text | kind::date | kind::timestamp | kind::instant | kind::uuid | kind::time;

/// A term whose `sql` is computed from `parts`.
Term composed(std::string sql, const LogicalType& type, const std::vector<Term>& parts) {
  if (sql.size() > max_term_bytes) throw Refusal{"an expression is too long to send"};
  int magnitude = 0;
  for (const auto& part : parts) {
    magnitude = std::max(magnitude, part.magnitude);
    if (part.opaque) throw Refusal{"the source does not compute with " + part.origin + " as DuckDB does"};
  }
  return {.sql = std::move(sql),
          .type = type,
          .varies = std::ranges::any_of(parts, &Term::varies),
          .aggregated = std::ranges::any_of(parts, &Term::aggregated),
          .magnitude = magnitude};
}

/// How far from 1, in powers of ten, the floating-point result of the rule `name` can be.
int magnitude_after(std::string_view name, const std::vector<Term>& arguments, int largest) {
  constexpr int exact_digits = 38;
  constexpr int cancelled_digits = 20;
  if (name.ends_with("cast")) return kind_of(arguments[0].type) & kind::floating ? largest : exact_digits;
  if (name == "*" || name == "/") return arguments[0].magnitude + arguments[1].magnitude;
  return name == "+" || name == "-" || name == "sum" ? largest + cancelled_digits : largest;
}

std::vector<std::string> texts(std::span<const Term> terms) {
  std::vector<std::string> result;
  result.reserve(terms.size());
  for (const auto& term : terms) result.push_back(term.sql);
  return result;
}

std::string comparison_name(ExpressionType type) {
  return type == ExpressionType::COMPARE_NOTEQUAL ? "<>" : ExpressionTypeToOperator(type);
}

bool fits(const Rule& rule, const Call& call) {
  const auto has_kind = [](Kinds kinds, const Call::Argument& argument) {
    return (kinds & kind_of(argument.type)) != 0;
  };
  return std::ranges::equal(rule.arguments, call.arguments, has_kind) && (!rule.guard || rule.guard(call));
}

std::string signature(std::string_view name, const Call& call) {
  std::vector<std::string> types;
  types.reserve(call.arguments.size());
  for (const auto& argument : call.arguments) types.push_back(argument.type.ToString());
  if (name.ends_with("cast")) return "the cast from " + types[0] + " to " + call.result.ToString();
  if (name == "group" || name == "order") return std::string(name) + "ing by " + types[0];
  return std::string(name) + "(" + joined(types, ", ") + ")";
}

}  // namespace

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const auto& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

Term ExpressionWriter::write(const Expression& expr) const {
  switch (expr.GetExpressionClass()) {
    using enum ExpressionClass;
    case BOUND_COLUMN_REF: {
      const auto found = columns_.find(*as_column(expr));
      if (found == columns_.end()) throw Refusal{"it reads a column from elsewhere"};
      return found->second;
    }
    case BOUND_CONSTANT: return constant(expr.Cast<BoundConstantExpression>().value);
    case BOUND_PARAMETER:
      return {.sql = literal_gap(std::stoul(expr.Cast<BoundParameterExpression>().identifier)),
              .type = expr.return_type,
              .nullable = false,
              .varies = false,
              .magnitude = any_magnitude};
    case BOUND_COMPARISON: {
      const auto& comparison = expr.Cast<BoundComparisonExpression>();
      return compare(expr.GetExpressionType(), write(*comparison.left), write(*comparison.right));
    }
    case BOUND_BETWEEN: {
      const auto& between = expr.Cast<BoundBetweenExpression>();
      const Term input = write(*between.input);
      const std::vector bounds{compare(between.LowerComparisonType(), input, write(*between.lower)),
                               compare(between.UpperComparisonType(), input, write(*between.upper))};
      return composed("(" + joined(texts(bounds), " AND ") + ")", expr.return_type, bounds);
    }
    case BOUND_CONJUNCTION: {
      const auto parts = write_all(expr.Cast<BoundConjunctionExpression>().children);
      const bool is_and = expr.GetExpressionType() == ExpressionType::CONJUNCTION_AND;
      return composed("(" + joined(texts(parts), is_and ? " AND " : " OR ") + ")", expr.return_type, parts);
    }
    case BOUND_OPERATOR: return operation(expr.Cast<BoundOperatorExpression>());
    case BOUND_CASE: return choice(expr.Cast<BoundCaseExpression>());
    case BOUND_CAST: {
      const auto& cast = expr.Cast<BoundCastExpression>();
      const Term input = write(*cast.child);
      Term result = apply(cast.try_cast ? "try_cast" : "cast", {input}, expr.return_type);
      if (result.sql == input.sql) result = input;  // The stored form is the same, so its indexes still serve.
      result.type = expr.return_type;
      result.constant = nullptr;
      return result;
    }
    case BOUND_FUNCTION: {
      const auto& call = expr.Cast<BoundFunctionExpression>();
      if (is_among_keys(call)) return among_keys(call, false);
      return apply(call.function.name, write_all(call.children), expr.return_type);
    }
    default: throw Refusal{"only DuckDB computes " + expr.GetName()};
  }
}

std::vector<Term> ExpressionWriter::write_all(const vector<Expr>& expressions) const {
  std::vector<Term> terms;
  for (const auto& expr : expressions) terms.push_back(write(*expr));
  return terms;
}

Term ExpressionWriter::constant(const Value& value) const {
  auto literal = dialect_.literal(value);
  if (!literal || literal->contains('\0')) throw Refusal{"the source cannot hold the value " + value.ToSQLString()};
  Term term{.sql = std::move(*literal),
            .type = value.type(),
            .nullable = value.IsNull(),
            .varies = false,
            .constant = &value};
  if (!value.IsNull() && (kind_of(value.type()) & kind::floating)) {
    const double digits = std::abs(std::log10(std::abs(value.GetValue<double>())));
    term.magnitude = std::isfinite(digits) ? static_cast<int>(std::ceil(digits)) : 0;
  }
  return term;
}

Term ExpressionWriter::compare(ExpressionType type, const Term& left, const Term& right) const {
  return apply(comparison_name(type), {left, right}, LogicalType::BOOLEAN);
}

Term ExpressionWriter::operation(const BoundOperatorExpression& expr) const {
  const auto type = expr.GetExpressionType();
  if (type == ExpressionType::COMPARE_IN || type == ExpressionType::COMPARE_NOT_IN) return membership(expr);
  const auto parts = write_all(expr.children);
  switch (type) {
    using enum ExpressionType;
    case OPERATOR_NOT: return composed("(NOT " + parts[0].sql + ")", expr.return_type, parts);
    case OPERATOR_IS_NULL: return composed("(" + parts[0].sql + " IS NULL)", expr.return_type, parts);
    case OPERATOR_IS_NOT_NULL: return composed("(" + parts[0].sql + " IS NOT NULL)", expr.return_type, parts);
    case OPERATOR_COALESCE:
      require_type(expr.return_type);
      if (parts.size() == 1) return parts[0];
      return composed("COALESCE(" + joined(texts(parts), ", ") + ")", expr.return_type, parts);
    default: throw Refusal{"only DuckDB computes " + ExpressionTypeToString(type)};
  }
}

Term ExpressionWriter::membership(const BoundOperatorExpression& expr) const {
  const auto parts = write_all(expr.children);
  const auto items = std::span(parts).subspan(1);
  std::vector<std::string> equalities;
  bool is_plain = true;  // IN means what `=` means only where the dialect writes `=` with nothing around it.
  for (const auto& item : items) {
    equalities.push_back(compare(ExpressionType::COMPARE_EQUAL, parts[0], item).sql);
    is_plain = is_plain && equalities.back() == "(" + parts[0].sql + " = " + item.sql + ")";
  }
  std::string sql = is_plain ? parts[0].sql + " IN (" + joined(texts(items), ", ") + ")" : joined(equalities, " OR ");
  if (expr.GetExpressionType() == ExpressionType::COMPARE_NOT_IN) sql = "NOT (" + sql + ")";
  return composed("(" + sql + ")", expr.return_type, parts);
}

bool ExpressionWriter::takes_keys(const Term& column) const try {
  // Keys are sent as a plain IN, so the dialect's `=` must be plain too.
  return (kind_of(column.type) & key_kinds) != 0 &&
         compare(ExpressionType::COMPARE_EQUAL, column, column).sql == "(" + column.sql + " = " + column.sql + ")";
} catch (const Refusal&) {
  return false;
}

Term ExpressionWriter::among_keys(const BoundFunctionExpression& call, bool on_bare) const {
  const Expression& keys = *call.children[packed_keys];
  if (keys.GetExpressionClass() != ExpressionClass::BOUND_PARAMETER)
    throw Refusal{"the source cannot be sent these keys"};
  KeysGap gap{.literal = std::stoul(keys.Cast<BoundParameterExpression>().identifier),
              .indexed = call.children[packed_indexed]->Equals(BoundConstantExpression(Value::BOOLEAN(true)))};
  std::vector<Term> columns;
  for (size_t i = first_packed_column; i < call.children.size(); ++i) {
    const Term& column = columns.emplace_back(write(*call.children[i]));
    if (!takes_keys(column) || column.sql.contains('\0'))
      throw Refusal{"the source takes no keys for " + column.origin};
    gap.columns.push_back(on_bare && column.narrowing != Narrowing::none ? column.bare : column.sql);
    gap.types.push_back(type_text(column.type));
  }
  return composed("(" + keys_gap(gap) + ")", LogicalType::BOOLEAN, columns);
}

Term ExpressionWriter::choice(const BoundCaseExpression& expr) const {
  require_type(expr.return_type);
  std::vector<Term> parts;
  std::string sql = "CASE";
  const auto add = [&](const char* word, const Expr& part) { sql += word + parts.emplace_back(write(*part)).sql; };
  for (const auto& check : expr.case_checks) {
    add(" WHEN ", check.when_expr);
    add(" THEN ", check.then_expr);
  }
  add(" ELSE ", expr.else_expr);
  return composed("(" + sql + " END)", expr.return_type, parts);
}

void ExpressionWriter::require_type(const LogicalType& type) const {
  if (!dialect_.type_name(type)) throw Refusal{"the source does not compute with " + type.ToString()};
}

Term ExpressionWriter::apply(std::string_view name, const std::vector<Term>& arguments,
                             const LogicalType& result) const {
  return apply(dialect_.scalars, name, arguments, result, {});
}

Term ExpressionWriter::apply(const std::vector<Rule>& rules, std::string_view name, const std::vector<Term>& arguments,
                             const LogicalType& result, const Extras& extras) const {
  Call call{.result = result};
  for (const auto& argument : arguments)
    call.arguments.push_back({argument.type, argument.constant, argument.magnitude});
  std::optional<std::string> pattern;
  const bool is_allowed = std::ranges::any_of(rules, [&](const Rule& rule) {
    if (rule.name != name || rule.superset != extras.superset || !fits(rule, call)) return false;
    pattern = rule.pattern_of ? rule.pattern_of(call) : rule.pattern;
    return pattern && (!extras.distinct || pattern->contains("{distinct}")) &&
           (extras.over.empty() || pattern->contains("{over}"));
  });
  if (!is_allowed) throw Refusal{signature(name, call) + " is not known to be exact at the source"};

  std::string sql;
  std::string_view rest = *pattern;
  for (size_t open = 0; (open = rest.find('{')) != std::string_view::npos;) {
    const size_t close = rest.find('}', open);
    const std::string_view field = rest.substr(open + 1, close - open - 1);
    sql += rest.substr(0, open);
    rest.remove_prefix(close + 1);
    if (field == "*") {
      sql += joined(texts(arguments), ", ");
    } else if (field == "type") {
      require_type(result);
      sql += *dialect_.type_name(result);
    } else if (field == "distinct") {
      sql += extras.distinct ? "DISTINCT " : "";
    } else if (field == "over") {
      sql += extras.over;
    } else {
      sql += arguments.at(static_cast<size_t>(field[0] - '0')).sql;
    }
  }
  Term term = composed(sql.append(rest), result, arguments);
  term.magnitude = kind_of(result) & kind::floating ? magnitude_after(name, arguments, term.magnitude) : 0;
  return term;
}

Term ExpressionWriter::group_key(const Term& value) const {
  Term key = apply("group", {value}, value.type);
  if (key.sql == value.sql) return value;
  key.nullable = value.nullable;
  key.origin = value.origin;
  return key;
}

std::string ExpressionWriter::sort_keys(const vector<BoundOrderByNode>& orders) const {
  std::vector<std::string> keys;
  for (const auto& order : orders) {
    const Term value = write(*order.expression);
    if (!value.varies) continue;  // It sorts nothing, and a number here would be taken for a position.
    const bool nulls_first = order.null_order == OrderByNullType::NULLS_FIRST;
    std::string key = apply("order", {value}, value.type).sql + (order.type == OrderType::DESCENDING ? " DESC" : "");
    if (value.nullable && dialect_.nulls_order) key += nulls_first ? " NULLS FIRST" : " NULLS LAST";
    if (value.nullable && !dialect_.nulls_order)
      keys.push_back("(" + value.sql + " IS NULL)" + (nulls_first ? " DESC" : ""));
    keys.push_back(key);
  }
  return joined(keys, ", ");
}

Term ExpressionWriter::aggregate(const std::string& name, std::vector<Term> arguments, const LogicalType& result,
                                 bool distinct, const Expression* filter, const std::string& over) const {
  const bool counts_rows = arguments.empty() && name.starts_with("count");
  const Value one = Value::INTEGER(1);
  if (filter) {  // Every aggregate that a dialect lists passes over NULLs.
    if (counts_rows) arguments.push_back(constant(one));
    if (arguments.size() != 1) throw Refusal{"only DuckDB computes " + name + " with FILTER"};
    require_type(arguments[0].type);
    const Term kept = write(*filter);
    arguments[0] = composed("(CASE WHEN " + kept.sql + " THEN " + arguments[0].sql + " END)", arguments[0].type,
                            {kept, arguments[0]});
  }
  if (distinct) {
    for (auto& argument : arguments) argument = group_key(argument);
  }
  const std::string rule = !counts_rows ? name : filter ? "count" : "count_star";
  Term term = apply(dialect_.aggregates, rule, arguments, result, {.distinct = distinct, .over = over});
  term.varies = true;
  term.aggregated = over.empty();
  term.nullable = !name.starts_with("count");
  return term;
}

std::string ExpressionWriter::frame_edge(WindowBoundary edge, const Expr& offset) const {
  switch (edge) {
    using enum WindowBoundary;
    case UNBOUNDED_PRECEDING: return "UNBOUNDED PRECEDING";
    case UNBOUNDED_FOLLOWING: return "UNBOUNDED FOLLOWING";
    case CURRENT_ROW_RANGE:
    case CURRENT_ROW_ROWS: return "CURRENT ROW";
    case EXPR_PRECEDING_ROWS:
    case EXPR_FOLLOWING_ROWS:
      if (const Value* rows = write(*offset).constant; rows && !rows->IsNull() && rows->GetValue<int64_t>() >= 0) {
        return rows->ToString() + (edge == EXPR_PRECEDING_ROWS ? " PRECEDING" : " FOLLOWING");
      }
      break;
    default: break;
  }
  throw Refusal{"only DuckDB computes this window frame"};
}

Term ExpressionWriter::window(const BoundWindowExpression& window) const {
  if (window.ignore_nulls || window.distinct || !window.arg_orders.empty() ||
      window.exclude_clause != WindowExcludeMode::NO_OTHER) {
    throw Refusal{"only DuckDB computes a window with these options"};
  }
  const auto type = window.GetExpressionType();
  std::string name = window.aggregate ? window.aggregate->name : StringUtil::Lower(ExpressionTypeToString(type));
  if (type == ExpressionType::WINDOW_RANK_DENSE) name = "dense_rank";
  auto arguments = write_all(window.children);
  if (window.offset_expr) arguments.push_back(write(*window.offset_expr));
  if (window.default_expr) arguments.push_back(write(*window.default_expr));

  std::vector<std::string> clauses;
  std::vector<std::string> partitions;
  for (const auto& value : write_all(window.partitions)) {
    if (value.varies) partitions.push_back(group_key(value).sql);
  }
  if (!partitions.empty()) clauses.push_back("PARTITION BY " + joined(partitions, ", "));
  if (const auto keys = sort_keys(window.orders); !keys.empty()) clauses.push_back("ORDER BY " + keys);
  const bool is_default =
      window.start == WindowBoundary::UNBOUNDED_PRECEDING && window.end == WindowBoundary::CURRENT_ROW_RANGE;
  if (!is_default) {
    // Engines differ on a frame that ends before it starts.
    if (window.start == WindowBoundary::EXPR_FOLLOWING_ROWS || window.end == WindowBoundary::EXPR_PRECEDING_ROWS) {
      throw Refusal{"only DuckDB computes a window frame that leaves out its own row"};
    }
    const bool by_range =
        window.start == WindowBoundary::CURRENT_ROW_RANGE || window.end == WindowBoundary::CURRENT_ROW_RANGE;
    clauses.push_back((by_range ? "RANGE BETWEEN " : "ROWS BETWEEN ") + frame_edge(window.start, window.start_expr) +
                      " AND " + frame_edge(window.end, window.end_expr));
  }
  return aggregate(name, arguments, window.return_type, false, window.filter_expr.get(),
                   " OVER (" + joined(clauses, " ") + ")");
}

std::string ExpressionWriter::condition(const Expression& expr) const {
  const auto type = expr.GetExpressionType();
  if (expr.GetExpressionClass() == ExpressionClass::BOUND_COMPARISON) {
    const auto& comparison = expr.Cast<BoundComparisonExpression>();
    return condition({type, write(*comparison.left), write(*comparison.right)});
  }
  const Term exact = write(expr);
  if (exact.opaque) throw Refusal{"the source does not compute with " + exact.origin + " as DuckDB does"};
  if (is_among_keys(expr)) {
    const Term looser = among_keys(expr.Cast<BoundFunctionExpression>(), true);
    return looser.sql == exact.sql ? exact.sql : looser.sql + " AND " + exact.sql;
  }
  std::vector<Term> operands;
  if (type == ExpressionType::COMPARE_BETWEEN) {
    const auto& between = expr.Cast<BoundBetweenExpression>();
    operands = {write(*between.input), write(*between.lower), write(*between.upper)};
  } else if (type == ExpressionType::COMPARE_IN) {
    operands = write_all(expr.Cast<BoundOperatorExpression>().children);
  }
  return on_bare_columns(type, operands) + exact.sql;
}

std::string ExpressionWriter::condition(const Comparison& comparison) const {
  const auto& [type, left, right] = comparison;
  return on_bare_columns(type, {left, right}) + compare(type, left, right).sql;
}

std::string ExpressionWriter::on_bare_columns(ExpressionType type, const std::vector<Term>& operands) const {
  if (type == ExpressionType::COMPARE_NOTEQUAL || type == ExpressionType::COMPARE_DISTINCT_FROM ||
      type == ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
    return {};
  }
  const bool is_equality = type == ExpressionType::COMPARE_EQUAL || type == ExpressionType::COMPARE_IN;
  // One side is bared at a time: two stored columns may have collations that cannot be compared.
  const bool is_binary = type != ExpressionType::COMPARE_BETWEEN && type != ExpressionType::COMPARE_IN;
  std::string conditions;
  for (size_t side = 0; side < std::min<size_t>(operands.size(), is_binary ? 2 : 1); ++side) {
    if (operands[side].narrowing < (is_equality ? Narrowing::equality : Narrowing::order)) continue;
    const bool joins_text =
        kind_of(operands[side].type) == kind::text && std::ranges::count_if(operands, &Term::varies) > 1;
    if (joins_text && !dialect_.narrows_text_joins) continue;
    auto sql = texts(operands);
    sql[side] = operands[side].bare;
    conditions += is_binary     ? sql[0] + " " + comparison_name(type) + " " + sql[1]
                  : is_equality ? sql[0] + " IN (" + joined({sql.begin() + 1, sql.end()}, ", ") + ")"
                                : sql[0] + " BETWEEN " + sql[1] + " AND " + sql[2];
    conditions += " AND ";
  }
  return conditions;
}

std::optional<std::string> ExpressionWriter::narrowing(const Expression& expr) const {
  try {
    return condition(expr);
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): a looser condition is tried below.
  }
  try {
    if (expr.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
      const auto& call = expr.Cast<BoundFunctionExpression>();
      return apply(dialect_.scalars, call.function.name, write_all(call.children), expr.return_type, {.superset = true})
          .sql;
    }
    if (expr.GetExpressionClass() == ExpressionClass::BOUND_COMPARISON) {
      const auto& comparison = expr.Cast<BoundComparisonExpression>();
      return apply(dialect_.scalars, comparison_name(expr.GetExpressionType()),
                   {write(*comparison.left), write(*comparison.right)}, expr.return_type, {.superset = true})
          .sql;
    }
  } catch (const Refusal&) {
    return {};
  }
  if (expr.GetExpressionClass() != ExpressionClass::BOUND_CONJUNCTION) return {};
  // A row that passes `a AND b` passes `a`; one that passes `a OR b` passes a looser `a` or a looser `b`.
  const bool is_and = expr.GetExpressionType() == ExpressionType::CONJUNCTION_AND;
  std::vector<std::string> parts;
  for (const auto& part : expr.Cast<BoundConjunctionExpression>().children) {
    if (auto looser = narrowing(*part)) {
      parts.push_back(std::move(*looser));
    } else if (!is_and) {
      return {};
    }
  }
  if (parts.empty()) return {};
  return "(" + joined(parts, is_and ? " AND " : " OR ") + ")";
}

}  // namespace aques::sql

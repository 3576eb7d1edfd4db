// DuckDB plans subqueries for its own executor. These rewrites make plain joins of the common ones, which can then
// be moved next to the tables that they test, and which a source can plan for itself.
#include <algorithm>

#include "sql/hazards.hpp"
#include "sql/optimize/planning.hpp"

namespace aques::sql {
namespace {

size_t count_correlations(const LogicalOperator& op) {
  if (op.type == Op::LOGICAL_DELIM_GET) return 1;
  if (op.type == Op::LOGICAL_DELIM_JOIN) return count_correlations(*op.children[0]);  // Its right side reads its own.
  size_t count = 0;
  for (const auto& child : op.children) count += count_correlations(*child);
  return count;
}

bool is_inner_join(const LogicalOperator& op) {
  return op.type == Op::LOGICAL_CROSS_PRODUCT ||
         (op.type == Op::LOGICAL_COMPARISON_JOIN && op.Cast<LogicalJoin>().join_type == JoinType::INNER);
}

/// The right side of a delim join: projections, over filters and inner joins of the outer values and other inputs.
struct Subquery {
  std::vector<Node*> inputs;
  vector<Expr> predicates;
  idx_t outer_index = DConstants::INVALID_INDEX;

  /// False if the outer values are used in some other way.
  bool collect(Node& op) {
    if (op->type == Op::LOGICAL_DELIM_GET) {
      outer_index = op->Cast<LogicalDelimGet>().table_index;
      return true;
    }
    if (count_correlations(*op) == 0) {
      inputs.push_back(&op);
      return true;
    }
    if (op->type != Op::LOGICAL_FILTER && !is_inner_join(*op)) return false;
    for (auto& predicate : join_predicates(*op)) predicates.push_back(std::move(predicate));
    for (auto& predicate : op->expressions) predicates.push_back(predicate->Copy());
    return std::ranges::all_of(op->children, [&](Node& child) { return collect(child); });
  }
};

// `a WHERE EXISTS (b WHERE b.x = a.x AND b.y <> a.y)` is planned as a join of b with the distinct (x, y) of a, and a
// second join of that with a. Where every correlated predicate is a comparison, it is one semi join of a with b.
void flatten_exists(Node& op) {
  if (op->type != Op::LOGICAL_DELIM_JOIN || count_correlations(*op->children[1]) != 1) return;
  auto& join = op->Cast<LogicalComparisonJoin>();
  if (join.join_type != JoinType::SEMI && join.join_type != JoinType::ANTI) return;

  vector<Expr> own = join_predicates(join);
  Node* body = &op->children[1];
  for (; (*body)->type == Op::LOGICAL_PROJECTION; body = &(*body)->children[0]) {
    const auto fits = [&](const Expr& predicate) {
      return stays_small(*predicate, (*body)->Cast<LogicalProjection>());
    };
    if (!std::ranges::all_of(own, fits)) return;
    for (auto& predicate : own)
      substitute(predicate, (*body)->Cast<LogicalProjection>().table_index, (*body)->expressions);
  }
  Subquery subquery;
  if (!subquery.collect(*body) || subquery.inputs.empty()) return;
  for (auto& predicate : own) subquery.predicates.push_back(std::move(predicate));

  const TableSet outer = tables_returned(*op->children[0]);
  const auto is_outer = [&](const Expression& expr) { return covers(outer, tables_read(expr)); };
  const auto is_inner = [&](const Expression& expr) {
    return std::ranges::none_of(tables_read(expr), [&](idx_t table) { return outer.contains(table); });
  };
  vector<JoinCondition> conditions;
  vector<Expr> inner_predicates;
  for (auto& predicate : subquery.predicates) {
    substitute(predicate, subquery.outer_index, join.duplicate_eliminated_columns);
    if (predicate->IsVolatile() || may_fail(*predicate)) return;
    if (is_inner(*predicate)) {
      inner_predicates.push_back(std::move(predicate));
      continue;
    }
    if (predicate->GetExpressionClass() != ExpressionClass::BOUND_COMPARISON) return;
    auto& comparison = predicate->Cast<BoundComparisonExpression>();
    auto type = comparison.GetExpressionType();
    if (type == ExpressionType::COMPARE_NOT_DISTINCT_FROM && comparison.left->Equals(*comparison.right)) continue;
    if (is_inner(*comparison.left)) {
      std::swap(comparison.left, comparison.right);
      type = FlipComparisonExpression(type);
    }
    if (!is_outer(*comparison.left) || !is_inner(*comparison.right)) return;
    const auto implies_it = [&](const JoinCondition& known) {
      return known.comparison == ExpressionType::COMPARE_EQUAL && known.left->Equals(*comparison.left) &&
             known.right->Equals(*comparison.right);
    };
    if (type == ExpressionType::COMPARE_NOT_DISTINCT_FROM && std::ranges::any_of(conditions, implies_it)) continue;
    auto& condition = conditions.emplace_back();
    condition.left = std::move(comparison.left);
    condition.right = std::move(comparison.right);
    condition.comparison = type;
  }
  if (!std::ranges::contains(conditions, ExpressionType::COMPARE_EQUAL, &JoinCondition::comparison)) return;

  Node inner = std::move(*subquery.inputs[0]);
  for (size_t i = 1; i < subquery.inputs.size(); ++i) {
    inner = LogicalCrossProduct::Create(std::move(inner), std::move(*subquery.inputs[i]));
  }
  op->children[1] = filtered(std::move(inner), std::move(inner_predicates));
  join.type = Op::LOGICAL_COMPARISON_JOIN;
  join.conditions = std::move(conditions);
  join.duplicate_eliminated_columns.clear();
}

// Over an input that has exactly one row, such as `SELECT max(y) FROM b`, a scalar subquery needs no check.
void unwrap_single_value(Node& op) {
  if (!is_single_value_check(*op) || !has_one_row(*op->children[0]->children[0])) return;
  const Node check = std::move(op->children[0]);
  op->expressions[0] = std::move(check->expressions[0]->Cast<BoundAggregateExpression>().children[0]);
  op->children[0] = std::move(check->children[0]);
}

}  // namespace

void flatten_subqueries(Planning& planning) {
  rewrite_upward(planning.tree, [](Node& op) {
    flatten_exists(op);
    unwrap_single_value(op);
  });
}

}  // namespace aques::sql

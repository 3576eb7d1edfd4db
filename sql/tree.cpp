#include "sql/tree.hpp"

#include <algorithm>

namespace aques::sql {

std::optional<ColumnBinding> as_column(const Expression& expr) {
  if (expr.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return {};
  return expr.Cast<BoundColumnRefExpression>().binding;
}

Expr column_ref(const LogicalType& type, ColumnBinding binding) {
  return make_uniq<BoundColumnRefExpression>(type, binding);
}

vector<Expr> column_refs(LogicalOperator& op) {
  op.ResolveOperatorTypes();
  vector<Expr> refs;
  for (const auto& binding : op.GetColumnBindings()) refs.push_back(column_ref(op.types[refs.size()], binding));
  return refs;
}

void for_each_operator(LogicalOperator& op, const std::function<void(LogicalOperator&)>& visit) {
  for (auto& child : op.children) for_each_operator(*child, visit);
  visit(op);
}

void rewrite_upward(Node& op, const std::function<void(Node&)>& rewrite) {
  for (auto& child : op->children) rewrite_upward(child, rewrite);
  rewrite(op);
}

void for_each_expression(LogicalOperator& op, const std::function<void(Expr&)>& visit) {
  LogicalOperatorVisitor::EnumerateExpressions(op, [&](Expr* expr) { visit(*expr); });
}

void for_each_part(Expr& expr, const std::function<void(Expr&)>& visit) {
  ExpressionIterator::EnumerateChildren(*expr, [&](Expr& child) { for_each_part(child, visit); });
  visit(expr);
}

void for_each_column(const Expression& expr, const std::function<void(const BoundColumnRefExpression&)>& visit) {
  ExpressionIterator::VisitExpression<BoundColumnRefExpression>(expr, visit);
}

column_binding_set_t columns_read(const Expression& expr) {
  column_binding_set_t read;
  for_each_column(expr, [&](const auto& column) { read.insert(column.binding); });
  return read;
}

TableSet tables_read(const Expression& expr) {
  TableSet tables;
  for_each_column(expr, [&](const auto& column) { tables.insert(column.binding.table_index); });
  return tables;
}

TableSet tables_returned(LogicalOperator& op) {
  TableSet tables;
  for (const auto& binding : op.GetColumnBindings()) tables.insert(binding.table_index);
  return tables;
}

bool covers(const TableSet& whole, const TableSet& part) { return std::ranges::includes(whole, part); }

void substitute(Expr& expr, idx_t index, const vector<Expr>& values) {
  for_each_part(expr, [&](Expr& part) {
    const auto column = as_column(*part);
    if (column && column->table_index == index) part = values[column->column_index]->Copy();
  });
}

void rebind(LogicalOperator& root, const column_binding_map_t<ColumnBinding>& moved, const LogicalOperator* except) {
  if (&root == except) return;
  for (auto& child : root.children) rebind(*child, moved, except);
  for_each_expression(root, [&](Expr& expr) {
    if (!expr) return;  // The operator is being rebuilt.
    for_each_part(expr, [&](Expr& part) {
      const auto column = as_column(*part);
      if (!column) return;
      if (const auto found = moved.find(*column); found != moved.end()) {
        part->Cast<BoundColumnRefExpression>().binding = found->second;
      }
    });
  });
}

Node over(Node parent, Node child) {
  parent->children.push_back(std::move(child));
  return parent;
}

Node filtered(Node child, vector<Expr> predicates) {
  if (predicates.empty()) return child;
  if (child->type != Op::LOGICAL_FILTER) child = over(make_uniq<LogicalFilter>(), std::move(child));
  for (auto& predicate : predicates) child->expressions.push_back(std::move(predicate));
  return child;
}

vector<Expr> join_predicates(const LogicalOperator& join) {
  vector<Expr> predicates;
  if (join.type == Op::LOGICAL_ANY_JOIN) {
    predicates.push_back(join.Cast<LogicalAnyJoin>().condition->Copy());
    LogicalFilter::SplitPredicates(predicates);
  } else if (is_join(join)) {
    for (const auto& condition : join.Cast<LogicalComparisonJoin>().conditions) {
      predicates.push_back(
          make_uniq<BoundComparisonExpression>(condition.comparison, condition.left->Copy(), condition.right->Copy()));
    }
  }
  return predicates;
}

bool is_join(const LogicalOperator& op) {
  return op.type == Op::LOGICAL_COMPARISON_JOIN || op.type == Op::LOGICAL_DELIM_JOIN || op.type == Op::LOGICAL_ANY_JOIN;
}

bool is_ordered(const LogicalOperator& op) {
  switch (op.type) {
    case Op::LOGICAL_ORDER_BY:
    case Op::LOGICAL_TOP_N: return true;
    case Op::LOGICAL_PROJECTION:
    case Op::LOGICAL_FILTER:
    case Op::LOGICAL_LIMIT:
    case Op::LOGICAL_UNION:
      return std::ranges::any_of(op.children, [](const Node& child) { return is_ordered(*child); });
    case Op::LOGICAL_MATERIALIZED_CTE: return is_ordered(*op.children[0]) || is_ordered(*op.children[1]);
    default: return false;
  }
}

bool has_one_row(const LogicalOperator& op) {
  if (op.type == Op::LOGICAL_PROJECTION) return has_one_row(*op.children[0]);
  if (op.type != Op::LOGICAL_AGGREGATE_AND_GROUP_BY) return false;
  return op.Cast<LogicalAggregate>().groups.empty() && op.Cast<LogicalAggregate>().grouping_sets.size() <= 1;
}

bool is_single_value_check(const LogicalOperator& op) {
  if (op.type != Op::LOGICAL_PROJECTION || op.expressions.size() != 1) return false;
  const auto& check = *op.children[0];
  if (op.expressions[0]->GetExpressionClass() != ExpressionClass::BOUND_CASE || !has_one_row(check) ||
      check.type != Op::LOGICAL_AGGREGATE_AND_GROUP_BY || check.expressions.size() != 2) {
    return false;
  }
  const auto& choice = op.expressions[0]->Cast<BoundCaseExpression>();
  const auto& first = check.expressions[0]->Cast<BoundAggregateExpression>();
  const auto& failure = *choice.case_checks[0].then_expr;
  return first.function.name == "first" && !first.filter && choice.case_checks.size() == 1 && failure.IsVolatile() &&
         failure.ToString().contains("More than one row returned") &&
         as_column(*choice.else_expr) == ColumnBinding(check.Cast<LogicalAggregate>().aggregate_index, 0);
}

}  // namespace aques::sql

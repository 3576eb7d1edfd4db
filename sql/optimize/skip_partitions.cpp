// A view's condition on a partition meets the query's own in one filter. Where one of them lists the values of a
// column, and the others refuse each of those values, no row passes, and the partition need not be read:
//   WHERE id % 4 = 0 AND id IN (5, 7)   ->   no rows
// DuckDB has already done the same for plain comparisons, such as `day < '2025-01-01' AND day >= '2025-06-01'`.
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/operator/logical_empty_result.hpp>

#include <algorithm>

#include "sql/optimize/planning.hpp"

namespace aques::sql {
namespace {

/// The only values that a condition lets a column have.
struct Choices {
  ColumnBinding column;
  vector<Value> values;
};

/// Whether equal values of the type are alike in every way, as 0.0 and -0.0 are not.
bool has_plain_equality(const LogicalType& type) {
  return type.IsIntegral() || type.id() == LogicalTypeId::DECIMAL || type.id() == LogicalTypeId::DATE ||
         type.id() == LogicalTypeId::TIMESTAMP || type.id() == LogicalTypeId::BOOLEAN ||
         type.id() == LogicalTypeId::ENUM || type.id() == LogicalTypeId::UUID ||
         (type.id() == LogicalTypeId::VARCHAR && StringType::GetCollation(type).empty());
}

std::optional<Choices> choices_of(Expression& condition) {
  const ExpressionType kind = condition.GetExpressionType();
  vector<Expression*> parts;
  ExpressionIterator::EnumerateChildren(condition, [&](Expression& part) { parts.push_back(&part); });
  std::optional<Choices> all;
  if (kind == ExpressionType::CONJUNCTION_OR) {
    for (Expression* part : parts) {
      const auto some = choices_of(*part);
      if (!some || (all && !(all->column == some->column))) return {};
      if (!all) all = Choices{some->column};
      all->values.insert(all->values.end(), some->values.begin(), some->values.end());
    }
  } else if (kind == ExpressionType::COMPARE_EQUAL || kind == ExpressionType::COMPARE_IN) {
    const auto column = as_column(*parts[0]);
    if (!column || !has_plain_equality(parts[0]->return_type)) return {};
    all = Choices{*column};
    for (size_t i = 1; i < parts.size(); ++i) {
      if (parts[i]->GetExpressionType() != ExpressionType::VALUE_CONSTANT) return {};
      all->values.push_back(parts[i]->Cast<BoundConstantExpression>().value);
    }
  }
  return all;
}

bool refuses(ClientContext& context, const Expression& condition, ColumnBinding column, const Value& value) {
  Expr filled = condition.Copy();
  for_each_part(filled, [&](Expr& part) {
    if (as_column(*part) == column) part = make_uniq<BoundConstantExpression>(value);
  });
  Value result;
  return filled->IsFoldable() && ExpressionExecutor::TryEvaluateScalar(context, *filled, result) &&
         (result.IsNull() || !result.GetValue<bool>());
}

/// The conditions that every row of `op` satisfies, in terms of the columns of the scan below it.
vector<Expr> conditions_over_scan(LogicalOperator& op, vector<Expr> above) {
  if (Workspace::scanned(op)) return above;
  if (op.type == Op::LOGICAL_FILTER) {
    for (const auto& condition : op.expressions) above.push_back(condition->Copy());
  } else if (op.type == Op::LOGICAL_PROJECTION) {
    for (auto& condition : above) substitute(condition, op.Cast<LogicalProjection>().table_index, op.expressions);
  } else {
    return {};
  }
  return conditions_over_scan(*op.children[0], std::move(above));
}

bool passes_nothing(ClientContext& context, LogicalOperator& filter) {
  const vector<Expr> conditions = conditions_over_scan(filter, {});
  return std::ranges::any_of(conditions, [&](const Expr& listing) {
    const auto choices = choices_of(*listing);
    return choices && std::ranges::all_of(choices->values, [&](const Value& value) {
             return std::ranges::any_of(conditions, [&](const Expr& other) {
               return other != listing && refuses(context, *other, choices->column, value);
             });
           });
  });
}

/// Puts the other side in the place of a UNION ALL with no rows on one, so that a site can run it.
void drop_empty_side(Node& op) {
  if (op->type != Op::LOGICAL_UNION || !op->Cast<LogicalSetOperation>().setop_all) return;
  const auto is_empty = [&](size_t side) { return op->children[side]->type == Op::LOGICAL_EMPTY_RESULT; };
  if (!is_empty(0) && !is_empty(1)) return;
  if (is_empty(0) && is_empty(1)) {
    op = make_uniq<LogicalEmptyResult>(std::move(op));
    return;
  }
  Node rest = std::move(op->children[is_empty(0) ? 1 : 0]);
  rest->ResolveOperatorTypes();
  Node renaming = make_uniq<LogicalProjection>(op->Cast<LogicalSetOperation>().table_index, column_refs(*rest));
  op = over(std::move(renaming), std::move(rest));
}

}  // namespace

void skip_partitions(Planning& planning) {
  rewrite_upward(planning.tree, [&](Node& op) {
    const bool is_over_nothing = (op->type == Op::LOGICAL_FILTER || op->type == Op::LOGICAL_PROJECTION) &&
                                 op->children[0]->type == Op::LOGICAL_EMPTY_RESULT;
    if (is_over_nothing || (op->type == Op::LOGICAL_FILTER && passes_nothing(planning.workspace.context(), *op)))
      op = make_uniq<LogicalEmptyResult>(std::move(op));
    drop_empty_side(op);
  });
}

}  // namespace aques::sql

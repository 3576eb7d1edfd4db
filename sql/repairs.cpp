#include "sql/repairs.hpp"

#include <duckdb/execution/operator/aggregate/physical_streaming_window.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>

#include <algorithm>

#include "sql/tree.hpp"

namespace aques::sql {
namespace {

bool is_equality(const JoinCondition& condition) {
  return condition.comparison == ExpressionType::COMPARE_EQUAL ||
         condition.comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

/// The right semi and anti joins take all the rows of a key for matched when one is, which is wrong where the join
/// compares anything besides its keys.
void undo_unsafe_flip(LogicalComparisonJoin& join) {
  const bool is_flipped = join.join_type == JoinType::RIGHT_SEMI || join.join_type == JoinType::RIGHT_ANTI;
  if (!is_flipped || std::ranges::all_of(join.conditions, is_equality)) return;
  join.join_type = InverseJoinType(join.join_type);
  join.delim_flipped = false;
  join.filter_pushdown.reset();
  std::swap(join.children[0], join.children[1]);
  std::swap(join.left_projection_map, join.right_projection_map);
  for (auto& condition : join.conditions) {
    std::swap(condition.left, condition.right);
    condition.comparison = FlipComparisonExpression(condition.comparison);
  }
}

/// The joins that sort take 'a' and 'a\0' for equal. In hexadecimal, bytes keep their order and none is zero.
void sort_bytes_as_digits(LogicalComparisonJoin& join, ClientContext& context) {
  if (join.type != Op::LOGICAL_ASOF_JOIN && std::ranges::any_of(join.conditions, is_equality)) return;
  for (auto& condition : join.conditions) {
    const LogicalTypeId type = condition.left->return_type.id();
    if (type != LogicalTypeId::VARCHAR && type != LogicalTypeId::BLOB) continue;
    join.filter_pushdown.reset();
    for (Expr* side : {&condition.left, &condition.right}) {
      ErrorData error;
      *side = FunctionBinder(context).BindScalarFunction(DEFAULT_SCHEMA, "hex", list_of(std::move(*side)), error);
      if (!*side) error.Throw();
    }
  }
}

/// A join hands the range of its keys to the scans on its left, even below a limit, which then picks other rows.
void keep_keys_above_limits(LogicalComparisonJoin& join) {
  if (!join.filter_pushdown) return;
  for_each_operator(*join.children[0], [&](const LogicalOperator& op) {
    const bool picks_rows =
        op.type == Op::LOGICAL_LIMIT || op.type == Op::LOGICAL_TOP_N ||
        (op.type == Op::LOGICAL_DISTINCT && op.Cast<LogicalDistinct>().distinct_type == DistinctType::DISTINCT_ON);
    if (picks_rows) join.filter_pushdown.reset();
  });
}

/// A window with neither partitions nor order has a race, and may fail, if the first of several pipelines that feed it
/// is empty. Sorted by a constant its rows are all peers still.
void sort_by_constant(LogicalOperator& window, ClientContext& context) {
  bool has_pipelines = false;
  for_each_operator(window,
                    [&](const LogicalOperator& op) { has_pipelines = has_pipelines || op.children.size() > 1; });
  if (!has_pipelines || is_ordered(*window.children[0])) return;
  for (auto& expr : window.expressions) {
    auto& call = expr->Cast<BoundWindowExpression>();
    if (call.partitions.empty() && call.orders.empty() &&
        !PhysicalStreamingWindow::IsStreamingFunction(context, expr)) {
      call.orders.emplace_back(OrderType::ASCENDING, OrderByNullType::NULLS_LAST,
                               make_uniq<BoundConstantExpression>(Value::BOOLEAN(true)));
    }
  }
}

/// By its argument's statistics, date_trunc is taken never to be NULL, and substring counts otherwise from before the
/// start. Only `stats`, which reports them, is left with any.
void hide_statistics(Expr& expr) {
  if (expr->GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return;
  ScalarFunction& function = expr->Cast<BoundFunctionExpression>().function;
  if (function.name != "stats") function.statistics = nullptr;
}

}  // namespace

void repair_plan(LogicalOperator& tree, ClientContext& context) {
  for_each_operator(tree, [&](LogicalOperator& op) {
    if (op.type == Op::LOGICAL_WINDOW) sort_by_constant(op, context);
    if (op.type != Op::LOGICAL_COMPARISON_JOIN && op.type != Op::LOGICAL_DELIM_JOIN && op.type != Op::LOGICAL_ASOF_JOIN)
      return;
    auto& join = op.Cast<LogicalComparisonJoin>();
    undo_unsafe_flip(join);
    sort_bytes_as_digits(join, context);
    keep_keys_above_limits(join);
  });
}

void repair_all_plans(DuckDB& database) {
  OptimizerExtension& repairs = database.instance->config.optimizer_extensions.emplace_back();
  repairs.pre_optimize_function = [](OptimizerExtensionInput& /*input*/, Node& plan) {
    for_each_operator(*plan, [](LogicalOperator& op) {
      for_each_expression(op, [](Expr& expr) { for_each_part(expr, hide_statistics); });
    });
  };
  repairs.optimize_function = [](OptimizerExtensionInput& input, Node& plan) { repair_plan(*plan, input.context); };
}

}  // namespace aques::sql

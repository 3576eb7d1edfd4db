// A source's `avg` rounds in its own way, but its sums and counts are exact and can be added up. So `avg(x)` becomes
// `sum(x)` and `count(x)`, divided here as DuckDB divides them.
#include <algorithm>
#include <cmath>

#include "sql/hazards.hpp"
#include "sql/optimize/planning.hpp"

namespace aques::sql {
namespace {

/// Far more than any two ways of rounding a quotient differ by.
constexpr double rounding_share = 1e-9;

bool is_average(const Expr& expr) {
  const auto& call = expr->Cast<BoundAggregateExpression>();
  return (call.function.name == "avg" || call.function.name == "mean") && !call.order_bys &&
         (kind_of(call.children[0]->return_type) & (kind::exact | kind::float64)) && !call.IsVolatile();
}

void split(Planning& planning, Node& op) {
  auto& aggregate = op->Cast<LogicalAggregate>();
  const auto replaced = op->GetColumnBindings();
  vector<Expr> values = column_refs(*op);
  for (idx_t i = 0, count = op->expressions.size(); i < count; ++i) {
    if (!is_average(op->expressions[i])) continue;
    const Expr average = std::move(op->expressions[i]);
    const auto& call = average->Cast<BoundAggregateExpression>();
    const auto part = [&](const std::string& name) {
      return planning.call_aggregate(name, list_of(call.children[0]->Copy()),
                                     call.filter ? call.filter->Copy() : nullptr, call.IsDistinct());
    };
    op->expressions[i] = part("sum");
    op->expressions.push_back(part("count"));
    Expr sum = column_ref(op->expressions[i]->return_type, {aggregate.aggregate_index, i});
    Expr rows = column_ref(LogicalType::BIGINT, {aggregate.aggregate_index, op->expressions.size() - 1});

    const auto input = call.children[0]->return_type.InternalType();
    Expr narrow = make_uniq<BoundConstantExpression>(Value::BOOLEAN(input == PhysicalType::INT16));
    values[aggregate.groups.size() + i] =
        input == PhysicalType::DOUBLE
            ? planning.call_scalar("/", list_of(std::move(sum), planning.cast(std::move(rows), LogicalType::DOUBLE)))
            : planning.call_scalar(average_function_name, list_of(std::move(sum), std::move(rows), std::move(narrow)));
  }
  planning.project_instead(op, replaced, std::move(values));
}

/// For `avg(x) > c`, written with `sum` and `count`, the looser `sum >= (c - margin) * count` that a site can check.
Expr loosened(const Planning& planning, ExpressionType comparison, const Expression& value, const Expression& bound) {
  if (value.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION ||
      bound.GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
    return nullptr;
  }
  using enum ExpressionType;
  const auto& average = value.Cast<BoundFunctionExpression>();
  const Value& constant = bound.Cast<BoundConstantExpression>().value;
  const bool is_least = comparison == COMPARE_GREATERTHAN || comparison == COMPARE_GREATERTHANOREQUALTO;
  const bool is_most = comparison == COMPARE_LESSTHAN || comparison == COMPARE_LESSTHANOREQUALTO;
  if (average.function.name != average_function_name || is_least == is_most || constant.IsNull()) return nullptr;
  const auto limit = constant.GetValue<double>();
  if (!std::isfinite(limit)) return nullptr;
  const double margin = std::abs(limit) * rounding_share;
  const auto part = [&](size_t i) { return planning.cast(average.children[i]->Copy(), LogicalType::DOUBLE); };
  Expr loose = make_uniq<BoundConstantExpression>(Value::DOUBLE(is_least ? limit - margin : limit + margin));
  return make_uniq<BoundComparisonExpression>(is_least ? COMPARE_GREATERTHANOREQUALTO : COMPARE_LESSTHANOREQUALTO,
                                              part(0), planning.call_scalar("*", list_of(std::move(loose), part(1))));
}

/// `filter` stays as it is, but the site drops the groups that clearly fail it, or fail its tests of other columns.
void filter_at_site(Planning& planning, LogicalOperator& filter) {
  auto& quotients = filter.children[0]->Cast<LogicalProjection>();
  const auto reach = planning.reach(*quotients.children[0]);
  if (!reach) return;
  vector<Expr> sent;
  const auto send = [&](Expr predicate) {
    if (predicate && !may_fail(*predicate) && Planning::can_write(reach->site, reach->columns, *predicate))
      sent.push_back(std::move(predicate));
  };
  for (const auto& original : filter.expressions) {
    Expr predicate = original->Copy();
    substitute(predicate, quotients.table_index, quotients.expressions);
    if (predicate->GetExpressionClass() == ExpressionClass::BOUND_COMPARISON) {
      const auto& comparison = predicate->Cast<BoundComparisonExpression>();
      const auto type = comparison.GetExpressionType();
      send(loosened(planning, type, *comparison.left, *comparison.right));
      send(loosened(planning, FlipComparisonExpression(type), *comparison.right, *comparison.left));
    } else if (predicate->GetExpressionClass() == ExpressionClass::BOUND_BETWEEN) {
      const auto& between = predicate->Cast<BoundBetweenExpression>();
      send(loosened(planning, between.LowerComparisonType(), *between.input, *between.lower));
      send(loosened(planning, between.UpperComparisonType(), *between.input, *between.upper));
    }
    send(std::move(predicate));
  }
  quotients.children[0] = filtered(std::move(quotients.children[0]), std::move(sent));
}

}  // namespace

void split_averages(Planning& planning) {
  const LogicalOperator* last_split = nullptr;
  planning.rewrite_local(planning.tree, [&](Node& op) {
    if (op->type == Op::LOGICAL_AGGREGATE_AND_GROUP_BY && std::ranges::any_of(op->expressions, is_average)) {
      split(planning, op);
      last_split = op.get();
    } else if (op->type == Op::LOGICAL_FILTER && op->children[0].get() == last_split) {
      filter_at_site(planning, *op);
    }
  });
}

}  // namespace aques::sql

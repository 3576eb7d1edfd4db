// A source's `avg` rounds in its own way, but its sums and counts are exact and can be added up. So `avg(x)` becomes
// `sum(x)` and `count(x)`, divided here as DuckDB divides them.
#include "sql/optimize/planning.hpp"

namespace aques::sql {
namespace {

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

}  // namespace

void split_averages(Planning& planning) {
  planning.rewrite_local(planning.tree, [&](Node& op) {
    if (op->type == Op::LOGICAL_AGGREGATE_AND_GROUP_BY && std::ranges::any_of(op->expressions, is_average))
      split(planning, op);
  });
}

}  // namespace aques::sql

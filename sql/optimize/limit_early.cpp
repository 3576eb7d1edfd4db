// The first n rows of a result come from the first n of each branch of a UNION ALL, and of the left side of a left
// join if that has the sort keys. And columns that only DuckDB can compute are computed after the limit, not before.
#include <algorithm>

#include "sql/hazards.hpp"
#include "sql/optimize/planning.hpp"

namespace aques::sql {
namespace {

/// How many rows are wanted of an input, and in what order.
struct Wanted {
  idx_t rows = 0;
  vector<BoundOrderByNode> orders;

  /// The same, in terms of `values`, which make the columns of table `index`.
  Wanted through(idx_t index, const vector<Expr>& values) const {
    Wanted below{rows};
    for (const auto& order : orders) substitute(below.orders.emplace_back(order.Copy()).expression, index, values);
    return below;
  }
};

/// Limits each input of `op` that a site runs.
void limit_inputs(Planning& planning, Node& op, Wanted wanted) {
  const bool has_volatile_key =
      std::ranges::any_of(wanted.orders, [](const auto& order) { return order.expression->IsVolatile(); });
  if (has_volatile_key || is_ordered(*op)) return;
  if (planning.reach(*op)) {
    Node limit = wanted.orders.empty()
                     ? Node(make_uniq<LogicalLimit>(BoundLimitNode::ConstantValue(static_cast<int64_t>(wanted.rows)),
                                                    BoundLimitNode()))
                     : Node(make_uniq<LogicalTopN>(std::move(wanted.orders), wanted.rows, 0));
    op = over(std::move(limit), std::move(op));
    if (!planning.reach(*op)) op = std::move(op->children[0]);
  } else if (op->type == Op::LOGICAL_PROJECTION) {
    const auto fits = [&](const auto& order) { return stays_small(*order.expression, op->Cast<LogicalProjection>()); };
    if (!std::ranges::all_of(wanted.orders, fits)) return;
    limit_inputs(planning, op->children[0], wanted.through(op->Cast<LogicalProjection>().table_index, op->expressions));
  } else if (op->type == Op::LOGICAL_UNION && op->Cast<LogicalSetOperation>().setop_all) {
    for (auto& branch : op->children) {
      limit_inputs(planning, branch, wanted.through(op->Cast<LogicalSetOperation>().table_index, column_refs(*branch)));
    }
  } else if (op->type == Op::LOGICAL_COMPARISON_JOIN && op->Cast<LogicalJoin>().join_type == JoinType::LEFT) {
    const TableSet left = tables_returned(*op->children[0]);
    if (std::ranges::all_of(wanted.orders,
                            [&](const auto& order) { return covers(left, tables_read(*order.expression)); })) {
      limit_inputs(planning, op->children[0], std::move(wanted));
    }
  }
}

std::optional<Wanted> wanted_by(const LogicalOperator& op) {
  constexpr idx_t most = idx_t{1} << 60;
  if (op.type == Op::LOGICAL_TOP_N) {
    const auto& top = op.Cast<LogicalTopN>();
    if (top.limit > most || top.offset > most) return {};
    Wanted wanted{top.limit + top.offset};
    for (const auto& order : top.orders) wanted.orders.push_back(order.Copy());
    return wanted;
  }
  if (op.type != Op::LOGICAL_LIMIT) return {};
  const auto& limit = op.Cast<LogicalLimit>();
  const bool has_offset = limit.offset_val.Type() != LimitNodeType::UNSET;
  if (limit.limit_val.Type() != LimitNodeType::CONSTANT_VALUE ||
      (has_offset && limit.offset_val.Type() != LimitNodeType::CONSTANT_VALUE)) {
    return {};
  }
  return Wanted{std::min(limit.limit_val.GetConstantValue(), most) +
                (has_offset ? std::min(limit.offset_val.GetConstantValue(), most) : 0)};
}

}  // namespace

void limit_early(Planning& planning) {
  planning.rewrite_local(planning.tree, [&](Node& op) {
    if (auto wanted = wanted_by(*op)) limit_inputs(planning, op->children[0], std::move(*wanted));
  });
}

}  // namespace aques::sql

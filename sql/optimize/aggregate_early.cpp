// Sums, counts, minima and maxima can be computed in parts. Where an aggregate must run here, a site still computes
// its own part: `sum(a.x)` over `a JOIN b ON a.k = b.k` is the sum of `sum(a.x) GROUP BY a.k`, joined to b, because
// the join repeats a group's total just as often as it would each of the group's rows.
#include <algorithm>

#include "sql/hazards.hpp"
#include "sql/optimize/planning.hpp"

namespace aques::sql {
namespace {

/// A part is computed early only where it is expected to leave at most this share of the rows.
constexpr double max_share_left = 0.4;

/// Values that compare equal can still differ: 0.0 and -0.0, or one month and 30 days.
constexpr Kinds groups_exactly = kind::any & ~(kind::floating | kind::interval | kind::other);

bool is_exact(const Expr& key) { return (kind_of(key->return_type) & groups_exactly) != 0; }

bool is_count(const BoundAggregateExpression& call) {
  return call.function.name == "count" || call.function.name == "count_star";
}

bool splits(const Expr& expr) {
  const auto& call = expr->Cast<BoundAggregateExpression>();
  const auto& name = call.function.name;
  return !call.IsDistinct() && !call.order_bys && !call.IsVolatile() && call.children.size() <= 1 &&
         (is_count(call) || name == "sum" || name == "min" || name == "max");
}

vector<Expr> copies(const vector<Expr>& expressions) {
  vector<Expr> result;
  for (const auto& expr : expressions) result.push_back(expr->Copy());
  return result;
}

class EarlyAggregates {
 public:
  explicit EarlyAggregates(Planning& planning) : planning_(planning) {}

  void visit(Node& op) {
    if (planning_.reach(*op)) return;
    Node* below = &op;
    if (op->type == Op::LOGICAL_AGGREGATE_AND_GROUP_BY && std::ranges::all_of(op->expressions, splits)) {
      absorb_projections(op->Cast<LogicalAggregate>());
      if (below_union(op) || below_joins(op)) below = &op->children[0];
    } else if (op->type == Op::LOGICAL_COMPARISON_JOIN) {
      send_keys_once(op);
    } else if (ignores_repeats(*op)) {
      for (auto& child : op->children) remove_repeats(child);
    }
    for (auto& child : (*below)->children) visit(child);
  }

 private:
  static void absorb_projections(LogicalAggregate& aggregate) {
    for (Node& child = aggregate.children[0]; child->type == Op::LOGICAL_PROJECTION;) {
      bool fits = std::ranges::none_of(child->expressions, &Expression::IsVolatile);
      for_each_expression(aggregate,
                          [&](Expr& expr) { fits = fits && stays_small(*expr, child->Cast<LogicalProjection>()); });
      if (!fits) return;
      for_each_expression(aggregate, [&](Expr& expr) {
        substitute(expr, child->Cast<LogicalProjection>().table_index, child->expressions);
      });
      child = std::move(child->children[0]);
    }
  }

  Node new_aggregate(vector<Expr> keys, vector<Expr> calls, Node input) const {
    auto aggregate = make_uniq<LogicalAggregate>(planning_.new_index(), planning_.new_index(), std::move(calls));
    aggregate->groups = std::move(keys);
    return over(std::move(aggregate), std::move(input));
  }

  /// Makes the aggregate `op` add up `parts`, which stand for its own calls.
  void combine(Node& op, vector<Expr> parts) {
    const auto replaced = op->GetColumnBindings();
    vector<Expr> values = column_refs(*op);
    const auto& aggregate = op->Cast<LogicalAggregate>();
    for (idx_t i = 0; i < parts.size(); ++i) {
      const Expr original = std::move(op->expressions[i]);
      const auto& call = original->Cast<BoundAggregateExpression>();
      if (call.function.name == "count_star") {  // A row that an outer join made up counts once.
        parts[i] = coalesce(std::move(parts[i]), 1);
      }
      op->expressions[i] =
          planning_.call_aggregate(is_count(call) ? "sum" : call.function.name, list_of(std::move(parts[i])));
      Expr total =
          planning_.cast(column_ref(op->expressions[i]->return_type, {aggregate.aggregate_index, i}), call.return_type);
      values[aggregate.groups.size() + i] = is_count(call) ? coalesce(std::move(total), 0) : std::move(total);
    }
    planning_.project_instead(op, replaced, std::move(values));
  }

  static Expr coalesce(Expr count, int64_t otherwise) {
    auto result = make_uniq<BoundOperatorExpression>(ExpressionType::OPERATOR_COALESCE, LogicalType::BIGINT);
    result->children = list_of(std::move(count), Expr(make_uniq<BoundConstantExpression>(Value::BIGINT(otherwise))));
    return result;
  }

  bool below_union(Node& op) {
    auto& aggregate = op->Cast<LogicalAggregate>();
    auto& input = *op->children[0];
    if (input.type != Op::LOGICAL_UNION || !input.Cast<LogicalSetOperation>().setop_all) return false;
    const double rows = planning_.estimator.rows(input);
    if (planning_.estimator.groups(aggregate.groups, rows) > max_share_left * rows ||
        std::ranges::any_of(aggregate.groups, &Expression::IsVolatile)) {
      return false;
    }
    auto& all = input.Cast<LogicalSetOperation>();
    for (auto& branch : all.children) {
      const auto columns = column_refs(*branch);
      branch = new_aggregate(copies(aggregate.groups), copies(op->expressions), std::move(branch));
      for_each_expression(*branch, [&](Expr& expr) { substitute(expr, all.table_index, columns); });
      Node in_order = make_uniq<LogicalProjection>(planning_.new_index(), column_refs(*branch));
      branch = over(std::move(in_order), std::move(branch));
    }
    all.column_count = aggregate.groups.size() + op->expressions.size();
    vector<Expr> parts;
    for (idx_t i = 0; i < all.column_count; ++i) {
      const bool is_key = i < aggregate.groups.size();
      Expr& original = is_key ? aggregate.groups[i] : op->expressions[i - aggregate.groups.size()];
      (is_key ? original : parts.emplace_back()) = column_ref(original->return_type, {all.table_index, i});
    }
    combine(op, std::move(parts));
    return true;
  }

  /// The columns of `input` among those that `visit` is shown.
  static auto key_collector(LogicalOperator& input, vector<Expr>& keys) {
    return [&keys, own = tables_returned(input)](Expr& expr) {
      for_each_column(*expr, [&](const BoundColumnRefExpression& column) {
        const auto is_it = [&](const Expr& key) { return as_column(*key) == column.binding; };
        if (own.contains(column.binding.table_index) && std::ranges::none_of(keys, is_it))
          keys.push_back(column.Copy());
      });
    };
  }

  /// Groups `input` by `keys` if its site can and it pays, and makes the plan read the groups.
  bool group_input(Node& input, const vector<Expr>& keys, vector<Expr> calls) {
    const double rows = planning_.estimator.rows(*input);
    if (keys.empty() || !std::ranges::all_of(keys, is_exact) ||
        Estimator::distinct_among(planning_.estimator.groups(keys, 1e30), rows) > max_share_left * rows) {
      return false;
    }
    input = new_aggregate(copies(keys), std::move(calls), std::move(input));
    if (!planning_.reach(*input)) {
      input = std::move(input->children[0]);
      return false;
    }
    column_binding_map_t<ColumnBinding> moved;
    for (idx_t i = 0; i < keys.size(); ++i)
      moved[*as_column(*keys[i])] = {input->Cast<LogicalAggregate>().group_index, i};
    rebind(*planning_.tree, moved, input.get());
    return true;
  }

  bool below_joins(Node& op) {
    TableSet needed;
    for (const auto& call : op->expressions) needed.merge(tables_read(*call));
    const auto found = planning_.find_input(op->children[0], needed);
    if (!found) return false;
    const auto& [input, reach, path, is_optional] = *found;
    const auto ignores_made_up_rows = [](const Expr& expr) {
      const auto& call = expr->Cast<BoundAggregateExpression>();
      return !call.filter && (call.children.empty() || as_column(*call.children[0]));
    };
    if (is_optional && !std::ranges::all_of(op->expressions, ignores_made_up_rows)) return false;

    if (!path.empty() && std::ranges::any_of(op->expressions, [](const Expr& call) { return may_fail(*call); }))
      return false;

    vector<Expr> keys;
    const auto collect = key_collector(**input, keys);
    for (auto* step : path) for_each_expression(*step, collect);
    std::ranges::for_each(op->Cast<LogicalAggregate>().groups, collect);
    if (!group_input(*input, keys, copies(op->expressions))) return false;

    vector<Expr> parts;
    for (const auto& call : (*input)->expressions) {
      parts.push_back(
          column_ref(call->return_type, {(*input)->Cast<LogicalAggregate>().aggregate_index, parts.size()}));
    }
    combine(op, std::move(parts));
    return true;
  }

  static bool ignores_repeats(const LogicalOperator& op) {
    if (op.type == Op::LOGICAL_DISTINCT) return op.Cast<LogicalDistinct>().distinct_type == DistinctType::DISTINCT;
    const bool is_set =
        op.type == Op::LOGICAL_UNION || op.type == Op::LOGICAL_INTERSECT || op.type == Op::LOGICAL_EXCEPT;
    return is_set && !op.Cast<LogicalSetOperation>().setop_all;
  }

  /// Groups `input` by all its columns: at its site, or else here, where the grouping can then be split.
  void remove_repeats(Node& input) {
    const auto columns = column_refs(*input);
    if (input->type != Op::LOGICAL_PROJECTION || is_ordered(*input)) return;
    if (planning_.reach(*input)) {
      group_input(input, columns, {});
    } else if (std::ranges::all_of(columns, is_exact)) {
      const auto replaced = input->GetColumnBindings();
      input = new_aggregate(copies(columns), {}, std::move(input));
      planning_.project_instead(input, replaced, column_refs(*input));
    }
  }

  /// IN and EXISTS ask only whether a value is there, so their site need send it only once.
  void send_keys_once(Node& op) {
    const JoinType type = op->Cast<LogicalJoin>().join_type;
    if (type != JoinType::SEMI && type != JoinType::ANTI && type != JoinType::MARK) return;
    vector<Expr> keys;
    for_each_expression(*op, key_collector(*op->children[1], keys));
    group_input(op->children[1], keys, {});
  }

  Planning& planning_;
};

}  // namespace

void aggregate_early(Planning& planning) { EarlyAggregates(planning).visit(planning.tree); }

}  // namespace aques::sql

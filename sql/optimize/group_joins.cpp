// Inner joins and filters commute, so a region of them can be rebuilt in any order. This builds, first, the largest
// joins that single sites can run: in `a1 JOIN b JOIN a2`, it makes `(a1 JOIN a2) JOIN b`. A predicate that a site
// cannot take is held back until that site's joins are made. What remains is ordered when the root fragment starts.
#include <algorithm>
#include <list>

#include "sql/hazards.hpp"
#include "sql/optimize/implied_predicates.hpp"
#include "sql/optimize/planning.hpp"

namespace aques::sql {
namespace {

/// Two inputs are joined at their site only if that multiplies the rows to be sent by no more than this.
constexpr double max_growth = 2;

/// Whether `op` must see just the rows that it sees now: one that a join has dropped could make it fail.
bool is_bound_in_place(LogicalOperator& op) {
  const bool follows_join =
      std::ranges::any_of(op.children, [](const Node& child) { return child->children.size() > 1; });
  bool found = false;
  for_each_expression(op, [&](Expr& expr) {
    found = found || expr->IsVolatile() || ((follows_join || is_join(op)) && may_fail(*expr));
  });
  return found;
}

/// Whether `op` belongs to a region: a filter, an inner join, or a join that only tests or extends its left rows.
bool is_movable(LogicalOperator& op) {
  if (op.HasProjectionMap() || is_bound_in_place(op)) return false;
  if (op.type == Op::LOGICAL_FILTER || op.type == Op::LOGICAL_CROSS_PRODUCT) return true;
  if (op.type != Op::LOGICAL_COMPARISON_JOIN && op.type != Op::LOGICAL_ANY_JOIN) return false;
  using enum JoinType;
  return std::ranges::contains(std::array{INNER, LEFT, SEMI, ANTI, MARK}, op.Cast<LogicalJoin>().join_type);
}

void regroup(Planning& planning, Node& op);

class Region {
 public:
  Region(Planning& planning, Node top) : planning_(planning), site_(planning.site_of(*top)) {
    collect(std::move(top));
    add_implied_predicates();
  }

  Node rebuild() {
    for (const bool at_sites : {true, false}) {
      at_sites_ = at_sites;
      for (auto& part : parts_) extend(part);
      while (join_cheapest_pair()) {
      }
    }
    return std::move(parts_.front().plan);
  }

 private:
  /// A subplan that is built so far.
  struct Part {
    Node plan;
    TableSet tables;
    std::optional<Reach> reach;
    double rows = 1;
  };
  struct Predicate {
    Expr expr;
    TableSet tables;
  };
  /// A left, semi, anti or mark join without its left input. It can go wherever the columns that it reads are.
  struct Rider {
    Node join;
    TableSet tables;
    std::optional<Site> site;
  };

  void collect(Node op) {
    if (!is_movable(*op)) {
      regroup(planning_, op);
      parts_.push_back({std::move(op)});
      refresh(parts_.back());
    } else if (is_join(*op) && op->Cast<LogicalJoin>().join_type != JoinType::INNER) {
      const TableSet left = tables_returned(*op->children[0]);
      TableSet needed;
      for (const auto& predicate : join_predicates(*op)) {
        std::ranges::set_intersection(left, tables_read(*predicate), std::inserter(needed, needed.end()));
      }
      collect(std::move(op->children[0]));
      regroup(planning_, op->children[1]);
      const auto site = planning_.site_of(*op->children[1]);
      riders_.push_back({std::move(op), needed, site});
    } else {
      for (auto& child : op->children) collect(std::move(child));
      for (auto& predicate : join_predicates(*op)) add_predicate(std::move(predicate));
      LogicalFilter::SplitPredicates(op->expressions);
      for (auto& predicate : op->expressions) add_predicate(std::move(predicate));
    }
  }

  void add_predicate(Expr expr) {
    TableSet tables = tables_read(*expr);
    predicates_.push_back({std::move(expr), std::move(tables)});
  }

  void add_implied_predicates() {
    for (const auto& predicate : predicates_) equal_.add(*predicate.expr);
    vector<Expr> implied = equal_.all_equalities();
    for (const auto& [expr, tables] : predicates_) {
      for (auto& copy : equal_.copies_of(*expr)) implied.push_back(std::move(copy));
      for (const auto& part : parts_) {
        Expr looser = covers(part.tables, tables) ? nullptr : implied_for(*expr, part.tables);
        if (looser && !may_fail(*looser)) implied.push_back(std::move(looser));
      }
    }
    for (auto& expr : implied) {
      if (std::ranges::none_of(predicates_, [&](const Predicate& known) { return known.expr->Equals(*expr); }))
        add_predicate(std::move(expr));
    }
  }

  void refresh(Part& part) {
    part.tables = tables_returned(*part.plan);
    part.reach = at_sites_ ? planning_.reach(*part.plan) : std::nullopt;
    part.rows = planning_.estimator.rows(*part.plan);
  }

  /// The waiting predicates that can be checked on the columns of `tables`, less those that follow from others.
  std::vector<const Expression*> applicable(const TableSet& tables, const std::optional<Reach>& reach) const {
    std::vector<const Expression*> found;
    EqualColumns equals = applied_;
    for (const auto& [expr, read] : predicates_) {
      if (!covers(tables, read) || (at_sites_ && !Planning::can_write(reach->site, reach->columns, *expr))) continue;
      if (equals.add(*expr)) found.push_back(expr.get());
    }
    return found;
  }

  vector<Expr> take(const std::vector<const Expression*>& chosen) {
    vector<Expr> taken;
    for (auto& [expr, tables] : predicates_) {
      if (!std::ranges::contains(chosen, expr.get())) continue;
      applied_.add(*expr);
      taken.push_back(std::move(expr));
    }
    std::erase_if(predicates_, [](const Predicate& predicate) { return !predicate.expr; });
    return taken;
  }

  /// Adds to `part` every predicate and rider that needs no other part.
  void extend(Part& part) {
    while (!at_sites_ || part.reach) {
      if (auto predicates = take(applicable(part.tables, part.reach)); !predicates.empty()) {
        part.plan = filtered(std::move(part.plan), std::move(predicates));
        refresh(part);
      }
      const auto rider = std::ranges::find_if(riders_, [&](Rider& candidate) { return mount(candidate, part); });
      if (rider == riders_.end()) return;
      riders_.erase(rider);
      refresh(part);
    }
  }

  /// Makes `rider` read the columns of `part`, if it has them or their twins.
  bool point_at(Rider& rider, const Part& part) const {
    column_binding_map_t<ColumnBinding> twins;
    bool has_all = true;
    for (const auto& predicate : join_predicates(*rider.join)) {
      for_each_column(*predicate, [&](const BoundColumnRefExpression& column) {
        if (!rider.tables.contains(column.binding.table_index)) return;
        const auto twin = equal_.twin_in(column, part.tables);
        has_all = has_all && twin;
        twins[column.binding] = twin.value_or(column.binding);
      });
    }
    if (!has_all) return false;
    rider.tables.clear();
    for (const auto& [column, twin] : twins) rider.tables.insert(twin.table_index);
    for_each_expression(*rider.join, [&](Expr& expr) {
      for_each_part(expr, [&](Expr& piece) {
        if (as_column(*piece) && twins.contains(*as_column(*piece)))
          piece = column_ref(piece->return_type, twins[*as_column(*piece)]);
      });
    });
    return true;
  }

  bool mount(Rider& rider, Part& part) {
    const bool is_its_site = part.reach && rider.site == part.reach->site;
    if (at_sites_ ? !is_its_site || !point_at(rider, part) : !covers(part.tables, rider.tables)) return false;
    rider.join->children[0] = std::move(part.plan);
    const bool fits = !at_sites_ || planning_.reach(*rider.join);
    part.plan = std::move(fits ? rider.join : rider.join->children[0]);
    return fits;
  }

  bool join_cheapest_pair() {
    struct Pair {
      std::list<Part>::iterator left, right;
      std::vector<const Expression*> predicates;
      std::tuple<bool, bool, double> cost;
    };
    std::optional<Pair> best;
    for (auto left = parts_.begin(); left != parts_.end(); ++left) {
      for (auto right = std::next(left); right != parts_.end(); ++right) {
        const bool are_together = left->reach && right->reach && left->reach->site == right->reach->site;
        if (at_sites_ && !are_together) continue;
        TableSet tables = left->tables;
        tables.insert(right->tables.begin(), right->tables.end());
        auto reach = at_sites_ ? left->reach : std::nullopt;
        if (reach) reach->columns.insert(right->reach->columns.begin(), right->reach->columns.end());
        auto predicates = applicable(tables, reach);
        const double rows = left->rows * right->rows * planning_.estimator.selectivity(predicates);
        // A region that is all at one site is kept whole, since an aggregate above it may go there too.
        const bool grows = rows > max_growth * (left->rows + right->rows);
        const bool is_keyed =
            std::ranges::contains(predicates, ExpressionType::COMPARE_EQUAL, &Expression::GetExpressionType);
        if (at_sites_ && !site_ && (grows || !is_keyed)) continue;
        // Two parts that their site was not to join must not become one subplan here either.
        const std::tuple cost(!is_keyed, are_together && !at_sites_, rows);
        if (!best || cost < best->cost) best = Pair{left, right, std::move(predicates), cost};
      }
    }
    if (!best) return false;
    auto& [left, right, predicates, cost] = *best;
    if (left->rows < right->rows) std::swap(left, right);
    left->plan = join(*left, *right, take(predicates));
    parts_.erase(right);
    refresh(*left);
    extend(*left);
    return true;
  }

  static Node join(Part& left, Part& right, vector<Expr> predicates) {
    auto join = make_uniq<LogicalComparisonJoin>(JoinType::INNER);
    vector<Expr> others;
    const auto is_of = [](const Part& part, const Expr& side) {
      const TableSet read = tables_read(*side);
      return !read.empty() && covers(part.tables, read);
    };
    for (auto& predicate : predicates) {
      if (predicate->GetExpressionClass() == ExpressionClass::BOUND_COMPARISON) {
        auto& comparison = predicate->Cast<BoundComparisonExpression>();
        if (is_of(right, comparison.left) && is_of(left, comparison.right)) {
          std::swap(comparison.left, comparison.right);
          comparison.SetExpressionTypeUnsafe(FlipComparisonExpression(comparison.GetExpressionType()));
        }
        if (is_of(left, comparison.left) && is_of(right, comparison.right)) {
          auto& condition = join->conditions.emplace_back();
          condition.comparison = comparison.GetExpressionType();
          condition.left = std::move(comparison.left);
          condition.right = std::move(comparison.right);
          continue;
        }
      }
      others.push_back(std::move(predicate));
    }
    Node joined = join->conditions.empty() ? LogicalCrossProduct::Create(std::move(left.plan), std::move(right.plan))
                                           : over(over(std::move(join), std::move(left.plan)), std::move(right.plan));
    return filtered(std::move(joined), std::move(others));
  }

  Planning& planning_;
  std::optional<Site> site_;  // Of the whole region, if it has one.
  bool at_sites_ = true;      // Only what a site can run is being built.
  std::list<Part> parts_;
  std::vector<Predicate> predicates_;
  std::vector<Rider> riders_;
  EqualColumns equal_;    // By all the predicates.
  EqualColumns applied_;  // By those that are in a part.
};

void regroup(Planning& planning, Node& op) {
  if (is_movable(*op)) {
    op = Region(planning, std::move(op)).rebuild();
  } else {
    for (auto& child : op->children) regroup(planning, child);
  }
}

}  // namespace

void group_joins_by_site(Planning& planning) { regroup(planning, planning.tree); }

}  // namespace aques::sql

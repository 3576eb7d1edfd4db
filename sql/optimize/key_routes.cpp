// In `a JOIN b ON a.x = b.y`, rows of b whose y is not among the x that a's fragment returned cannot match, so b's
// site need not send them. The join still runs here: keys may be left out or match too much, and the answer stands.
#include <algorithm>

#include "sql/optimize/cut.hpp"
#include "sql/types.hpp"

namespace aques::sql {
namespace {

/// The columns that hold the parts of a join key in some operator's rows, where they have been followed so far.
using Key = std::vector<std::optional<ColumnBinding>>;

/// Keys are taken to be among those that the other table has, but for this factor. See Estimator::selectivity.
constexpr double max_unused_keys = 1.5;

/// How many keys would match every row of a column without statistics. A small table is most often a dimension that
/// has them all, but may be a list of picks; where that costs little to find out, it is taken to have half.
double guessed_domain(double origin, double target) {
  constexpr double max_cheap_keys = 1000;
  constexpr double least_rows_per_key = 100;
  const bool is_cheap = origin <= max_cheap_keys && origin * least_rows_per_key <= target;
  return is_cheap ? 2 * origin : std::min(origin, target);
}

/// The column that `expr` is, looking through casts that keep every value.
std::optional<ColumnBinding> underlying(const Expression& expr) {
  if (expr.GetExpressionClass() != ExpressionClass::BOUND_CAST) return as_column(expr);
  const Expression& input = *expr.Cast<BoundCastExpression>().child;
  return widens_exactly({{{input.return_type}}, expr.return_type}) ? underlying(input) : std::nullopt;
}

size_t parts_of(const Key& key) { return static_cast<size_t>(std::ranges::count_if(key, &Key::value_type::has_value)); }

/// `key` in terms of the inputs of `values`, which make the columns of table `index`.
Key through(Key key, idx_t index, const vector<Expr>& values) {
  for (auto& part : key)
    part = part && part->table_index == index ? underlying(*values[part->column_index]) : std::nullopt;
  return key;
}

/// If `op` is the check that a scalar subquery has one row at most, the subquery's column.
std::optional<ColumnBinding> scalar_subquery_input(const LogicalOperator& op) {
  if (!is_single_value_check(op)) return {};
  return underlying(*op.children[0]->expressions[0]->Cast<BoundAggregateExpression>().children[0]);
}

/// `key` in terms of one input of `op`: its own columns, and those that the join makes equal to the other input's.
Key into_child(Key key, LogicalOperator& op, size_t child) {
  const TableSet own = tables_returned(*op.children[child]);
  const JoinType type = is_join(op) ? op.Cast<LogicalJoin>().join_type : JoinType::INVALID;
  const bool equates = op.type != Op::LOGICAL_ANY_JOIN && (type == JoinType::INNER || type == JoinType::SEMI);
  for (auto& part : key) {
    if (!part || own.contains(part->table_index)) continue;
    const auto wanted = std::exchange(part, std::nullopt);
    if (!equates) continue;
    for (const auto& condition : op.Cast<LogicalComparisonJoin>().conditions) {
      if (condition.comparison != ExpressionType::COMPARE_EQUAL) continue;
      const auto& [here, there] =
          child == 0 ? std::tie(condition.left, condition.right) : std::tie(condition.right, condition.left);
      if (underlying(*there) == wanted && underlying(*here)) part = underlying(*here);
    }
  }
  return key;
}

class RouteFinder {
 public:
  RouteFinder(Planning& planning, const std::vector<Piece>& pieces) : planning_(planning), pieces_(pieces) {}

  std::vector<KeyRoute> find() {
    visit(*planning_.tree);
    return std::move(routes_);
  }

 private:
  struct Origin {
    size_t piece;
    Key key;
  };
  struct Target {
    size_t piece;
    LogicalGet* get;
    Key key;
  };

  std::optional<size_t> piece_at(const LogicalOperator& op) const {
    const auto found = std::ranges::find(pieces_, &op, [](const Piece& piece) { return piece.place->get(); });
    return found == pieces_.end() ? std::nullopt : std::optional<size_t>(found - pieces_.begin());
  }

  void visit(LogicalOperator& op) {
    if (piece_at(op)) return;
    if (op.type == Op::LOGICAL_MATERIALIZED_CTE) ctes_[op.Cast<LogicalCTE>().table_index] = op.children[0].get();
    if (op.type == Op::LOGICAL_DELIM_JOIN) note_correlations(*op.children[1], op);
    if (op.type == Op::LOGICAL_COMPARISON_JOIN || op.type == Op::LOGICAL_DELIM_JOIN)
      visit_join(op.Cast<LogicalComparisonJoin>());
    for (auto& child : op.children) visit(*child);
  }

  void note_correlations(LogicalOperator& op, LogicalOperator& owner) {
    if (op.type == Op::LOGICAL_DELIM_GET) correlations_[&op] = &owner.Cast<LogicalComparisonJoin>();
    for (size_t i = 0; i < (op.type == Op::LOGICAL_DELIM_JOIN ? 1 : op.children.size()); ++i)
      note_correlations(*op.children[i], owner);
  }

  void visit_join(LogicalComparisonJoin& join) {
    std::array<Key, 2> keys;
    std::vector<bool> matches_null;
    for (const auto& condition : join.conditions) {
      const bool is_lenient = condition.comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
      // Whether `NULL IN (…)` is NULL or false depends on every row, matching or not.
      if (join.join_type == JoinType::MARK && !is_lenient) return;
      if (!is_lenient && condition.comparison != ExpressionType::COMPARE_EQUAL) continue;
      keys[0].push_back(underlying(*condition.left));
      keys[1].push_back(underlying(*condition.right));
      matches_null.push_back(is_lenient);
    }
    for (const size_t side : {0, 1}) {
      if (!drops_unmatched(join.join_type, side)) continue;
      std::vector<Origin> origins;
      std::vector<Target> targets;
      find_origins(*join.children[1 - side], keys[1 - side], origins);
      if (!origins.empty()) find_targets(*join.children[side], keys[side], std::nullopt, targets);
      for (const auto& origin : origins) {
        for (const auto& target : targets) add_routes(origin, target, matches_null);
      }
    }
  }

  /// Whether rows of that side which match nothing have no effect on the join's result.
  static bool drops_unmatched(JoinType type, size_t side) {
    using enum JoinType;
    if (type == INNER || type == SEMI) return true;
    return side == 0 ? type == RIGHT : type == LEFT || type == ANTI || type == MARK || type == SINGLE;
  }

  /// Finds the fragments that return at least all the values that `key` takes in `op`, NULL aside.
  void find_origins(LogicalOperator& op, const Key& key, std::vector<Origin>& found) {
    if (parts_of(key) == 0) return;
    if (const auto piece = piece_at(op)) return found.push_back({*piece, key});
    if (const auto input = scalar_subquery_input(op)) {
      Key below = key;
      for (auto& part : below) part = part ? input : part;
      return find_origins(*op.children[0]->children[0], below, found);
    }
    switch (op.type) {
      case Op::LOGICAL_PROJECTION:
        return find_origins(*op.children[0], through(key, op.Cast<LogicalProjection>().table_index, op.expressions),
                            found);
      case Op::LOGICAL_AGGREGATE_AND_GROUP_BY: {
        const auto& aggregate = op.Cast<LogicalAggregate>();
        return find_origins(*op.children[0], through(key, aggregate.group_index, aggregate.groups), found);
      }
      case Op::LOGICAL_DELIM_GET: {
        auto& owner = *correlations_.at(&op);
        return find_origins(*owner.children[0],
                            through(key, op.Cast<LogicalDelimGet>().table_index, owner.duplicate_eliminated_columns),
                            found);
      }
      case Op::LOGICAL_CTE_REF:
        if (const auto cte = ctes_.find(op.Cast<LogicalCTERef>().cte_index); cte != ctes_.end()) {
          find_origins(*cte->second, through(key, op.Cast<LogicalCTERef>().table_index, column_refs(*cte->second)),
                       found);
        }
        return;
      case Op::LOGICAL_FILTER:
      case Op::LOGICAL_ORDER_BY:
      case Op::LOGICAL_TOP_N:
      case Op::LOGICAL_LIMIT:
      case Op::LOGICAL_DISTINCT:
      case Op::LOGICAL_WINDOW:
      case Op::LOGICAL_CROSS_PRODUCT:
      case Op::LOGICAL_COMPARISON_JOIN:
      case Op::LOGICAL_DELIM_JOIN:
      case Op::LOGICAL_ANY_JOIN:
        for (size_t i = 0; i < op.children.size(); ++i) find_origins(*op.children[i], into_child(key, op, i), found);
        return;
      default: return;
    }
  }

  /// Finds the tables on which a filter on `key` has the same effect as it has on the rows of `op`.
  void find_targets(LogicalOperator& op, const Key& key, std::optional<size_t> piece, std::vector<Target>& found) {
    if (parts_of(key) == 0) return;
    if (!piece) piece = piece_at(op);
    if (Workspace::scanned(op)) return found.push_back({*piece, &op.Cast<LogicalGet>(), key});
    const auto descend = [&](size_t child, const Key& below) {
      find_targets(*op.children[child], below, piece, found);
    };
    switch (op.type) {
      case Op::LOGICAL_PROJECTION:
        return descend(0, through(key, op.Cast<LogicalProjection>().table_index, op.expressions));
      case Op::LOGICAL_AGGREGATE_AND_GROUP_BY: {
        const auto& aggregate = op.Cast<LogicalAggregate>();
        const auto is_whole = [&](const GroupingSet& set) { return set.size() == aggregate.groups.size(); };
        if (std::ranges::all_of(aggregate.grouping_sets, is_whole))
          descend(0, through(key, aggregate.group_index, aggregate.groups));
        return;
      }
      case Op::LOGICAL_DISTINCT:
        if (op.Cast<LogicalDistinct>().distinct_type == DistinctType::DISTINCT) descend(0, key);
        return;
      case Op::LOGICAL_FILTER:
      case Op::LOGICAL_ORDER_BY: return descend(0, key);
      case Op::LOGICAL_MATERIALIZED_CTE: return descend(1, key);
      case Op::LOGICAL_UNION:
      case Op::LOGICAL_INTERSECT:
      case Op::LOGICAL_EXCEPT:
        for (const size_t child : {0, 1}) {
          descend(child, through(key, op.Cast<LogicalSetOperation>().table_index, column_refs(*op.children[child])));
        }
        return;
      case Op::LOGICAL_CROSS_PRODUCT:
      case Op::LOGICAL_COMPARISON_JOIN:
      case Op::LOGICAL_DELIM_JOIN:
      case Op::LOGICAL_ANY_JOIN: {
        // A side that the join may fill with NULLs is left alone.
        const JoinType type = is_join(op) ? op.Cast<LogicalJoin>().join_type : JoinType::INNER;
        if (type != JoinType::RIGHT && type != JoinType::OUTER) descend(0, into_child(key, op, 0));
        if (type == JoinType::INNER || type == JoinType::SEMI || type == JoinType::RIGHT)
          descend(1, into_child(key, op, 1));
        return;
      }
      default: return;
    }
  }

  void add_routes(const Origin& origin, const Target& target, const std::vector<bool>& matches_null) {
    if (origin.piece == target.piece) return;
    const Table& table = planning_.workspace.tables()[*Workspace::scanned(*target.get)];
    const Dialect& dialect = dialect_named(table.dialect);
    const auto& outputs = pieces_[origin.piece].outputs;
    const auto& scan = pieces_[target.piece].scans.at(target.get->table_index);
    const double origin_rows = planning_.estimator.rows(**pieces_[origin.piece].place);
    const KeyRoute blank{
        .from = origin.piece, .to = target.piece, .gap = scan.gap, .table_rows = Estimator::rows(table)};

    KeyRoute composite = blank;
    std::set<size_t> composite_positions;
    double composite_domain = 1;
    for (size_t i = 0; i < matches_null.size(); ++i) {
      if (!origin.key[i] || !target.key[i]) continue;
      const auto output = static_cast<size_t>(std::ranges::find(outputs, *origin.key[i]) - outputs.begin());
      const Term& term = scan.columns.at(*target.key[i]);
      if (output == outputs.size() || !ExpressionWriter(dialect, {}).takes_keys(term)) continue;

      const size_t position = target.get->GetColumnIds()[target.key[i]->column_index].GetPrimaryIndex();
      const ColumnFacts from = planning_.estimator.facts(*origin.key[i]);
      const ColumnFacts to = planning_.estimator.facts(*target.key[i]);
      KeyRoute single = blank;
      single.from_columns = {output};
      single.keeps_nulls = matches_null[i] && term.nullable;
      const bool is_bared = term.narrowing != Narrowing::none;
      if (is_bared && single.keeps_nulls) continue;  // A value may be NULL where its bare column is not.
      single.columns = {{table.columns[position].name, type_text(term.type), is_bared ? term.bare : term.sql}};
      single.keys = std::min(from.present(), origin_rows);
      single.domain = to.distinct > 0 ? std::clamp(from.domain(), to.distinct, max_unused_keys * to.distinct)
                                      : guessed_domain(from.domain(), to.domain());
      single.indexed = std::ranges::any_of(table.indexes, [&](const auto& index) { return index.at(0) == position; });
      if (!single.keeps_nulls && composite_positions.insert(position).second) {
        composite.from_columns.push_back(output);
        composite.columns.push_back(single.columns[0]);
        composite.indexed = composite.indexed || single.indexed;
        composite_domain *= single.domain;
        composite.domain = std::max(std::min({composite_domain, from.table_rows, to.table_rows}), single.domain);
        composite.keys = std::min(composite.domain, origin_rows);
      }
      add(std::move(single));
    }
    if (composite.columns.size() > 1) add(std::move(composite));
  }

  void add(KeyRoute route) {
    const auto is_same = [&](const KeyRoute& other) {
      return other.from == route.from && other.from_columns == route.from_columns && other.to == route.to &&
             std::ranges::equal(other.columns, route.columns, {}, &KeyColumn::sql, &KeyColumn::sql);
    };
    if (std::ranges::none_of(routes_, is_same)) routes_.push_back(std::move(route));
  }

  Planning& planning_;
  const std::vector<Piece>& pieces_;
  std::map<idx_t, LogicalOperator*> ctes_;
  std::map<const LogicalOperator*, LogicalComparisonJoin*> correlations_;
  std::vector<KeyRoute> routes_;
};

}  // namespace

std::vector<KeyRoute> find_key_routes(Planning& planning, const std::vector<Piece>& pieces) {
  return pieces.size() < 2 ? std::vector<KeyRoute>() : RouteFinder(planning, pieces).find();
}

}  // namespace aques::sql

#include "sql/optimize/cut.hpp"

#include <algorithm>

#include "sql/types.hpp"

namespace aques::sql {
namespace {

/// A join runs here if it would multiply the rows to be sent by more than this.
constexpr double max_join_growth = 8;
constexpr double rows_always_cheap = 10'000;

/// Whether `op` reads the columns of its child number `child` by position, and so needs them all.
bool reads_by_position(const LogicalOperator& op, size_t child, bool is_itself_read_so) {
  switch (op.type) {
    case Op::LOGICAL_PROJECTION:
    case Op::LOGICAL_AGGREGATE_AND_GROUP_BY: return false;
    case Op::LOGICAL_FILTER:
    case Op::LOGICAL_ORDER_BY:
    case Op::LOGICAL_TOP_N:
    case Op::LOGICAL_LIMIT:
    case Op::LOGICAL_WINDOW:
    case Op::LOGICAL_CROSS_PRODUCT:
    case Op::LOGICAL_COMPARISON_JOIN:
    case Op::LOGICAL_DELIM_JOIN:
    case Op::LOGICAL_ANY_JOIN: return is_itself_read_so || op.HasProjectionMap();
    case Op::LOGICAL_MATERIALIZED_CTE: return child == 0 || is_itself_read_so;
    default: return true;
  }
}

/// The scan below `op`, if there are only projections, and perhaps filters, between them.
LogicalOperator* plain_scan(LogicalOperator& op, bool through_filters) {
  if (Workspace::scanned(op)) return &op;
  const bool passes = op.type == Op::LOGICAL_PROJECTION || (through_filters && op.type == Op::LOGICAL_FILTER);
  return passes ? plain_scan(*op.children[0], through_filters) : nullptr;
}

std::string operator_name(const LogicalOperator& op) {
  if (is_join(op)) return StringUtil::Lower(EnumUtil::ToString(op.Cast<LogicalJoin>().join_type)) + " join";
  if (op.type == Op::LOGICAL_GET) return op.Cast<LogicalGet>().function.name;
  return StringUtil::Lower(StringUtil::Replace(LogicalOperatorToString(op.type), "_", " "));
}

class Cutter {
 public:
  Cutter(Planning& planning, bool pushdown) : planning_(planning), pushdown_(pushdown) {}

  Plan cut() {
    planning_.estimator.rows(*planning_.tree);
    visit(planning_.tree, nullptr, true, 0);
    if (pushdown_) plan_.schedule.routes = find_key_routes(planning_, pieces_);
    if (pieces_.size() == 1 && pieces_[0].place == &planning_.tree) return std::move(plan_);

    column_binding_map_t<ColumnBinding> moved;
    for (size_t i = 0; i < pieces_.size(); ++i) {
      Table rows;
      for (const auto& column : plan_.fragments[i].columns) rows.columns.push_back({column.name, column.type});
      const idx_t index = planning_.new_index();
      *pieces_[i].place = planning_.workspace.scan(rows, i, index);
      for (idx_t column = 0; column < pieces_[i].outputs.size(); ++column)
        moved[pieces_[i].outputs[column]] = {index, column};
    }
    rebind(*planning_.tree, moved);
    plan_.root = planning_.workspace.save(*planning_.tree);
    return std::move(plan_);
  }

 private:
  void visit(Node& op, const LogicalOperator* parent, bool all_columns, size_t depth) {
    std::string reason = try_fragment(op, parent, all_columns, depth);
    if (reason.empty()) return;
    plan_.local.push_back({depth, operator_name(*op), std::move(reason)});
    for (auto& child : op->children) plan_.root_rows += planning_.estimator.rows(*child);
    for_each_expression(*op, [&](Expr& expr) { read_here_.merge(columns_read(*expr)); });
    for (size_t i = 0; i < op->children.size(); ++i) {
      visit(op->children[i], op.get(), reads_by_position(*op, i, all_columns), depth + 1);
    }
  }

  /// Makes a fragment of `op`, or says why not.
  std::string try_fragment(Node& op, const LogicalOperator* parent, bool all_columns, size_t depth) {
    if (const auto known = reasons_.find(op.get()); known != reasons_.end()) return known->second;
    const auto site = planning_.site_of(*op);
    if (!site) {
      bool has_table = false;
      for_each_operator(*op, [&](LogicalOperator& part) { has_table = has_table || Workspace::scanned(part); });
      return has_table ? "its inputs are at different sites" : "it reads no source";
    }
    if (!pushdown_ && !Workspace::scanned(*op)) return "pushdown is off";

    PlanWriter writer(*site->dialect, planning_.workspace.tables(), planning_.estimator);
    Select select;
    try {
      select = writer.write(*op);
    } catch (const Refusal& refusal) {
      reasons_[refusal.op] = refusal.reason;
      return refusal.op == op.get() ? refusal.reason : "its input is computed here";
    }
    if (multiplies_rows(*op)) return "its result is larger than its inputs";
    if (is_ordered(*op)) {
      // A fragment's rows come in no order, so the few that a top-N leaves are sorted again.
      if (op->type != Op::LOGICAL_TOP_N) return "it keeps the order of its input";
      if (!sorted_again_.contains(op.get())) return sort_again(op);
    }
    if (pushdown_ && parent && parent->type == Op::LOGICAL_FILTER) writer.narrow(select, parent->expressions);
    add_fragment(op, *site, writer, std::move(select), all_columns);
    plan_.local.push_back({depth, "#" + std::to_string(pieces_.size()), ""});
    return {};
  }

  std::string sort_again(Node& op) {
    const auto& top = op->Cast<LogicalTopN>();
    vector<BoundOrderByNode> orders;
    for (const auto& order : top.orders) orders.push_back(order.Copy());
    sorted_again_.insert(op.get());
    op = over(make_uniq<LogicalTopN>(std::move(orders), top.limit, 0), std::move(op));
    return "it puts in order the rows that the source has chosen";
  }

  bool multiplies_rows(LogicalOperator& op) {
    LogicalOperator* join = &op;
    while (join->type == Op::LOGICAL_PROJECTION || join->type == Op::LOGICAL_FILTER) join = join->children[0].get();
    if (join->type != Op::LOGICAL_COMPARISON_JOIN && join->type != Op::LOGICAL_CROSS_PRODUCT) return false;
    auto& estimator = planning_.estimator;
    const double inputs = estimator.rows(*join->children[0]) + estimator.rows(*join->children[1]);
    return estimator.rows(op) > std::max(max_join_growth * inputs, rows_always_cheap);
  }

  void add_fragment(Node& op, const Site& site, PlanWriter& writer, Select select, bool all_columns) {
    Piece piece{.place = &op, .outputs = op->GetColumnBindings(), .scans = writer.scans()};
    if (!all_columns) std::erase_if(piece.outputs, [&](const auto& column) { return !read_here_.contains(column); });
    plan_.schedule.estimates.push_back(estimate_cost(planning_, *op, site, piece));

    Fragment fragment{.node = site.node, .dialect = std::string(site.dialect->name)};
    for (const auto& binding : piece.outputs) {
      const Term& term = select.columns.at(binding);
      fragment.columns.push_back(
          {"c" + std::to_string(fragment.columns.size() + 1), type_text(term.type), term.origin});
      fragment.distinct.push_back(planning_.estimator.facts(binding).distinct);
    }
    if (piece.outputs.empty()) {
      fragment.columns.push_back({"c1", "BOOLEAN"});
      fragment.distinct.push_back(1);
    }
    const size_t conditions = select.where.size();
    fragment.sql = writer.statement(std::move(select), piece.outputs);

    const auto& tables = planning_.workspace.tables();
    std::set<size_t> read;
    for_each_operator(*op, [&](LogicalOperator& part) {
      const auto position = Workspace::scanned(part);
      if (position && read.insert(*position).second)
        fragment.tables.push_back({tables[*position].name, tables[*position].version});
    });
    fragment.whole_table = plain_scan(*op, false) && conditions == 1 && !fragment.sql.contains("(SELECT");
    if (site.dialect->part && plain_scan(*op, true)) {
      fragment.blocks = tables[*read.begin()].blocks;
      fragment.part_alias = piece.scans.begin()->second.alias;
    }
    plan_.reads.push_back(plan_.fragments.size());
    plan_.fragments.push_back(std::move(fragment));
    pieces_.push_back(std::move(piece));
  }

  Planning& planning_;
  bool pushdown_;
  Plan plan_;
  std::vector<Piece> pieces_;
  column_binding_set_t read_here_;  // By the local operators above.
  std::map<const LogicalOperator*, std::string> reasons_;
  std::set<const LogicalOperator*> sorted_again_;
};

}  // namespace

Plan cut_into_fragments(Planning& planning, bool pushdown) { return Cutter(planning, pushdown).cut(); }

}  // namespace aques::sql

#include "sql/optimize/optimizer.hpp"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/remove_unused_columns.hpp>

#include <cmath>
#include <format>
#include <ranges>

#include "sql/error.hpp"
#include "sql/optimize/cut.hpp"
#include "sql/optimize/schedule.hpp"
#include "sql/optimize/share_fragments.hpp"
#include "sql/packed_keys.hpp"
#include "sql/types.hpp"
#include "sql/write/gaps.hpp"

namespace aques::sql {
namespace {

/// Everything that the cut of `query` depends on. Statistics count roughly, so that a growing table keeps its plans.
std::string shape_of(const BoundQuery& query, bool pushdown) {
  std::string shape = query.tree + (pushdown ? "+" : "-") + query.time_zone;
  for (const auto& table : query.tables) {
    shape += std::format("|{}|{}|{}|{}|{}|", table.node, table.name.text(), table.version, table.is_relayed,
                         std::lround(2 * std::log2(std::max(table.rows, 0.0) + 1)));
    shape += std::to_string(std::ranges::count(table.columns, 0, &Column::distinct));
    shape += table.audience.everyone ? "*" : "";
    for (const auto& node : table.audience.nodes) shape += "," + node;
  }
  return shape;
}

/// Whether folding `tree` now gives what it would give at any other time, as it does not with `now()`.
bool is_timeless(LogicalOperator& tree) {
  bool timeless = true;
  for_each_operator(tree, [&](LogicalOperator& op) {
    for_each_expression(op, [&](Expr& expr) { timeless = timeless && expr->IsConsistent(); });
  });
  return timeless;
}

Plan cut(const Workspace& workspace, Node tree, bool pushdown) {
  const auto binder = workspace.binder_after(*tree);
  Planning planning(workspace, duckdb::Optimizer(*binder, workspace.context()).Optimize(std::move(tree)));
  if (std::ranges::any_of(workspace.tables(), &Table::is_in_view)) skip_partitions(planning);
  if (pushdown && !workspace.tables().empty()) {
    planning.tree->ResolveOperatorTypes();
    flatten_subqueries(planning);
    planning.estimator.rows(*planning.tree);
    group_joins_by_site(planning);
    split_averages(planning);
    aggregate_early(planning);
    compute_early(planning);
    limit_early(planning);
    RemoveUnusedColumns(*planning.binder, workspace.context(), true).VisitOperator(*planning.tree);
  }
  planning.tree->ResolveOperatorTypes();
  return cut_into_fragments(planning, pushdown);
}

/// Writes `literals` into the fragments. False if a site cannot hold one of them.
bool fill(Plan& plan, const vector<Value>& literals) {
  bool are_written = true;
  const auto checked = [&](const std::optional<std::string>& text) {
    are_written = are_written && text && !text->contains('\0');
    return are_written ? *text : "";
  };
  for (auto& fragment : plan.fragments) {
    const Dialect& dialect = dialect_named(fragment.dialect);
    fragment.sql =
        fill_literals(fragment.sql, [&](size_t number) { return checked(dialect.literal(literals.at(number))); });
    fragment.sql = fill_keys(fragment.sql, [&](const KeysGap& gap) {
      const auto types = gap.types | std::views::transform(parse_type) | std::ranges::to<std::vector>();
      const KeyList keys = unpack_keys(StringValue::Get(literals.at(gap.literal)), types);
      return checked(dialect.among(dialect, gap.columns, keys, gap.indexed));
    });
  }
  return are_written;
}

void apply_experience(Plan& plan, const Experience& experience) {
  for (size_t i = 0; i < plan.fragments.size(); ++i) {
    Fragment& fragment = plan.fragments[i];
    const std::string identity = fragment.node + "/" + fragment.tables[0].name.source + "/" + fragment.sql;
    fragment.signature = std::format("{:016x}", Hash(identity.data(), identity.size()));
    const auto learned = experience.fragments.find(fragment.signature);
    if (learned == experience.fragments.end()) continue;
    Estimate& estimate = plan.schedule.estimates[i];
    const double rows = std::max(learned->second, 1.0);
    for (auto& route : plan.schedule.routes) {
      if (route.from == i) route.keys = std::min(route.keys >= estimate.rows ? route.domain : route.keys, rows);
    }
    estimate.rows = rows;
  }
}

/// The tables that the plan relies on. It does not rely on a partition that it skips, which may be out of reach.
std::vector<SourceUse> sources_of(const Plan& plan, const std::vector<Table>& tables) {
  std::vector<SourceUse> sources;
  for (const auto& table : tables) {
    const auto reads_it = [&](const Fragment& fragment) {
      return fragment.node == table.node && std::ranges::contains(fragment.tables, table.name, &TableVersion::name);
    };
    if (table.is_in_view && std::ranges::none_of(plan.fragments, reads_it)) continue;
    if (!table.trouble.empty()) throw Error(table.trouble, "`aques status` shows the sources and links");
    add_use(sources, table);
  }
  return sources;
}

size_t bytes_of(const std::string& shape) { return 3 * shape.size(); }  // A plan is about twice its query's tree.

}  // namespace

Plan Optimizer::plan(BoundQuery query, const Experience& experience, bool pushdown) {
  std::map<TableName, double> catalog_rows;
  std::set<TableName> uncounted;  // A catalog has a size only for rows that are stored.
  for (auto& table : query.tables) {
    if (table.rows < 0) uncounted.insert(table.name);
    catalog_rows[table.name] = table.rows;
    const auto seen = experience.tables.find(table.name.text());
    if (seen != experience.tables.end() && seen->second.catalog_rows == table.rows) table.rows = seen->second.rows;
  }
  std::string shape = shape_of(query, pushdown);
  Plan plan;
  if (const auto known = cached(shape)) {
    plan = *known;
  } else {
    const Workspace workspace(engine_, query.tables, query.time_zone);
    Node tree = workspace.load(query.tree);
    const bool keeps = is_timeless(*tree);
    plan = cut(workspace, std::move(tree), pushdown);
    if (keeps) remember(std::move(shape), plan);
  }
  const vector<Value> literals = load_values(query.literals);
  if (!fill(plan, literals)) {
    // Planned with the value in view, the comparison stays here.
    const Workspace workspace(engine_, query.tables, query.time_zone);
    Node tree = workspace.load(query.tree);
    fill_parameters(*tree, literals);
    plan = cut(workspace, std::move(tree), pushdown);
  }
  for (auto& fragment : plan.fragments) fragment.catalog_rows = catalog_rows[fragment.tables[0].name];
  apply_experience(plan, experience);
  plan.sources = sources_of(plan, query.tables);
  plan.schedule.steps = choose_steps(plan.schedule);
  share_equal_fragments(plan, uncounted);
  plan.literals = std::move(query.literals);
  plan.time_zone = std::move(query.time_zone);
  plan.columns = std::move(query.columns);
  plan.mode = query.mode;
  plan.explain_as_json = query.explain_as_json;
  return plan;
}

std::shared_ptr<const Plan> Optimizer::cached(const std::string& shape) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_shape_.find(shape);
  if (found == by_shape_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->plan;
}

void Optimizer::remember(std::string shape, const Plan& plan) {
  const std::scoped_lock lock(mutex_);
  if (bytes_of(shape) > max_cache_bytes / 8 || by_shape_.contains(shape)) return;
  cache_bytes_ += bytes_of(shape);
  entries_.push_front({std::move(shape), std::make_shared<Plan>(plan)});
  by_shape_[entries_.front().shape] = entries_.begin();
  for (; cache_bytes_ > max_cache_bytes; entries_.pop_back()) {
    cache_bytes_ -= bytes_of(entries_.back().shape);
    by_shape_.erase(entries_.back().shape);
  }
}

}  // namespace aques::sql

#include "sql/optimize/placement.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "sql/catalog/names.hpp"
#include "sql/optimize/schedule.hpp"

namespace aques::sql {
namespace {

constexpr size_t max_candidates = 4;
constexpr double root_row_seconds = 0.1e-6;
constexpr double unmeasured_bytes_per_second = 50e6;
/// Each transfer is a query at its sender, and takes a few round trips.
constexpr double flow_seconds = 0.002;
constexpr double flow_round_trips = 2;
/// A query that is expected to take less is not worth handing to another node.
constexpr double min_handed_over_seconds = 0.02;
/// Estimates are rough, so the first plan is left only for one that needs at most this share.
constexpr double max_time_share = 0.8;
constexpr double spared_row_cost_factor = 1000;

const Table& first_table(const Fragment& fragment, const std::vector<Table>& tables) {
  return *std::ranges::find_if(
      tables, [&](const Table& table) { return table.node == fragment.node && table.name == fragment.tables[0].name; });
}

double bytes_of(const Plan& plan, size_t fragment) {
  return plan.schedule.steps[fragment].rows * plan.schedule.estimates[fragment].row_bytes;
}

double seconds_of(const Plan& plan, size_t fragment) {
  const Estimate& estimate = plan.schedule.estimates[fragment];
  return (estimate.scan_cost + estimate.work_cost) * 1e-6;
}

double root_seconds(const Plan& plan) {
  double unrestricted = 1;
  double restricted = 1;
  for (const auto& estimate : plan.schedule.estimates) unrestricted += estimate.rows;
  for (const auto& step : plan.schedule.steps) restricted += step.rows;
  return plan.root_rows * root_row_seconds * std::min(restricted / unrestricted, 1.0);
}

Demand demand_of(const Plan& plan) {
  Demand demand{.work_seconds = {{"", root_seconds(plan)}}};
  for (size_t i = 0; i < plan.fragments.size(); ++i) {
    const std::string& node = plan.fragments[i].node;
    if (!node.empty()) demand.flows.push_back({node, "", bytes_of(plan, i)});
    demand.work_seconds[node] += seconds_of(plan, i);
  }
  return demand;
}

const Detour* detour_through(const Table& table, const std::string& node) {
  const auto found = std::ranges::find(table.detours, node, &Detour::node);
  return found == table.detours.end() ? nullptr : &*found;
}

/// The sources do for `host` what they would have done for the `first` plan, and `host` does what the root is spared.
Demand demand_of_gathering(const Plan& plan, const Plan& first, const std::vector<Table>& tables,
                           const std::string& host) {
  Demand demand{.flows = demand_of(plan).flows, .work_seconds = demand_of(first).work_seconds};
  const double handed_over = std::max(root_seconds(first) - root_seconds(plan), 0.0);
  demand.work_seconds[""] -= handed_over;
  demand.work_seconds[host] += handed_over;
  for (size_t i = 0; i < first.fragments.size(); ++i) {
    const Table& table = first_table(first.fragments[i], tables);
    if (detour_through(table, host)) demand.flows.push_back({table.node, host, bytes_of(first, i)});
  }
  return demand;
}

BoundQuery with_replicas_at(BoundQuery query, const std::string& node) {
  for (Table& table : query.tables) {
    const auto replica = std::ranges::find(table.replicas, node, &Table::node);
    if (replica == table.replicas.end() || table.node == node) continue;
    Table chosen = *replica;
    chosen.replicas = std::move(table.replicas);
    table = std::move(chosen);
  }
  return query;
}

BoundQuery gathered_at(BoundQuery query, const std::string& host) {
  for (Table& table : query.tables) {
    const Detour* detour = detour_through(table, host);
    if (!detour) continue;
    read_through(table, host, detour->source);
    table.is_relayed = true;
  }
  return query;
}

/// The peers that might gather rows from the others: those that would send the most, and the lenders.
std::vector<std::string> hosts_for(const Plan& first, const std::vector<Table>& tables,
                                   const std::vector<std::string>& lenders) {
  std::map<std::string, double> bytes;
  for (const auto& flow : first.demand.flows) bytes[flow.from] += flow.bytes;
  auto hosts = std::views::keys(bytes) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(hosts, std::greater(), [&](const std::string& node) { return bytes[node]; });
  const auto reaches_nothing = [&](const std::string& host) {
    return std::ranges::none_of(tables, [&](const Table& table) { return detour_through(table, host); });
  };
  std::erase_if(hosts, reaches_nothing);
  hosts.resize(std::min(hosts.size(), max_candidates / 2));
  for (const auto& lender : lenders) {
    if (hosts.size() < max_candidates && !reaches_nothing(lender) && !std::ranges::contains(hosts, lender))
      hosts.push_back(lender);
  }
  return hosts;
}

double seconds_of(const Demand& demand, const Conditions& conditions) {
  const Condition own = conditions.contains("") ? conditions.at("") : Condition();
  const auto condition_of = [&](const std::string& node) {  // One that has not answered counts as like this one.
    return conditions.contains(node) ? conditions.at(node) : Condition{own.cores, own.load};
  };
  double seconds = 0;
  for (const auto& [from, to, bytes] : demand.flows) {
    const Condition receiver = condition_of(to);
    const auto measured = receiver.bytes_per_second.find(from);
    seconds += bytes / (measured == receiver.bytes_per_second.end() ? unmeasured_bytes_per_second : measured->second);
    seconds += flow_seconds + flow_round_trips * condition_of(from).round_trip_seconds;
  }
  for (const auto& [node, work] : demand.work_seconds) {
    const Condition condition = condition_of(node);
    seconds += work * (1 + condition.load) / condition.cores;
  }
  return seconds;
}

double bytes_arriving(const Demand& demand) {
  double bytes = 0;
  for (const auto& flow : demand.flows) bytes += flow.to.empty() ? flow.bytes : 0;
  return bytes;
}

/// Has keys sent wherever they save rows, whatever time that takes.
void spare_bytes(Plan& plan) {
  for (Estimate& estimate : plan.schedule.estimates) {
    estimate.row_cost *= spared_row_cost_factor;
    estimate.key_cost += estimate.row_cost / 2;  // A key crosses the link too, but is narrower than a row.
  }
  plan.schedule.steps = choose_steps(plan.schedule);
}

}  // namespace

std::vector<Plan> plan_placements(Optimizer& optimizer, BoundQuery query, const Experience& experience,
                                  const Wishes& wishes) {
  std::vector<Plan> plans;
  const auto add_plan = [&](BoundQuery placed) -> Plan& {
    Plan& plan = plans.emplace_back(optimizer.plan(std::move(placed), experience, wishes.pushdown));
    if (wishes.fewest_bytes) spare_bytes(plan);
    return plan;
  };
  const auto is_fixed = [](const Table& table) { return table.replicas.empty() && table.detours.empty(); };
  if (!wishes.may_move || std::ranges::all_of(query.tables, is_fixed)) {
    add_plan(std::move(query));
    return plans;
  }
  add_plan(query);
  std::set<std::string> replica_nodes;
  for (const Table& table : query.tables) {
    for (const Table& replica : table.replicas) {
      if (replica.node != table.node && replica_nodes.size() < max_candidates) replica_nodes.insert(replica.node);
    }
  }
  for (const auto& node : replica_nodes) add_plan(with_replicas_at(query, node));
  for (Plan& plan : plans) plan.demand = demand_of(plan);

  if (!wishes.pushdown || plans[0].root.empty()) return plans;
  if (!wishes.fewest_bytes && seconds_of(plans[0].demand, {}) < min_handed_over_seconds) return plans;
  for (const auto& host : hosts_for(plans[0], query.tables, wishes.lenders)) {
    Plan& gathering = add_plan(gathered_at(query, host));
    gathering.demand = demand_of_gathering(gathering, plans[0], query.tables, host);
  }
  return plans;
}

size_t choose_placement(const std::vector<Plan>& plans, const Conditions& conditions, bool fewest_bytes) {
  const auto cost = [&](size_t number) {
    const Demand& demand = plans[number].demand;
    return (fewest_bytes ? bytes_arriving(demand) : seconds_of(demand, conditions)) *
           (number == 0 ? max_time_share : 1);
  };
  return std::ranges::min(std::views::iota(size_t{0}, plans.size()), {}, cost);
}

}  // namespace aques::sql

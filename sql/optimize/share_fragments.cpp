#include "sql/optimize/share_fragments.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "sql/optimize/schedule.hpp"

namespace aques::sql {
namespace {

/// For each fragment, the one whose rows will serve for it.
std::vector<size_t> stand_ins(const Plan& plan, const std::set<TableName>& views) {
  std::map<std::string_view, std::vector<size_t>> unrestricted;
  for (size_t i = 0; i < plan.fragments.size(); ++i) {
    const auto is_view = [&](const TableVersion& table) { return views.contains(table.name); };
    if (plan.schedule.steps[i].keys.empty() && std::ranges::none_of(plan.fragments[i].tables, is_view))
      unrestricted[plan.fragments[i].sql].push_back(i);
  }
  std::vector<size_t> chosen;
  for (const auto& fragment : plan.fragments) {
    size_t& stand_in = chosen.emplace_back(chosen.size());
    for (const size_t i : unrestricted[fragment.sql]) {
      const Fragment& other = plan.fragments[i];
      if (other.node == fragment.node && other.tables[0].name == fragment.tables[0].name &&
          std::ranges::equal(other.columns, fragment.columns, {}, &ResultColumn::type, &ResultColumn::type)) {
        stand_in = i;
        break;
      }
    }
  }
  return chosen;
}

}  // namespace

void share_equal_fragments(Plan& plan, const std::set<TableName>& views) {
  const std::vector<size_t> chosen = stand_ins(plan, views);
  std::vector<size_t> readers(chosen.size());
  for (const size_t fragment : chosen) ++readers[fragment];
  if (!std::ranges::contains(readers, 0)) return;

  std::vector<size_t> numbers(chosen.size());
  auto fragments = std::exchange(plan.fragments, {});
  auto estimates = std::exchange(plan.schedule.estimates, {});
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (readers[i] == 0) continue;
    numbers[i] = plan.fragments.size();
    plan.fragments.push_back(std::move(fragments[i]));
    plan.schedule.estimates.push_back(std::move(estimates[i]));
  }
  const auto renumber = [&](size_t& fragment) { fragment = numbers[chosen[fragment]]; };
  // Keys that suit one reader would take rows from the others.
  std::erase_if(plan.schedule.routes, [&](const KeyRoute& route) { return readers[route.to] != 1; });
  for (auto& route : plan.schedule.routes) {
    renumber(route.from);
    renumber(route.to);
  }
  std::ranges::for_each(plan.reads, renumber);
  size_t scan = 0;
  for (auto& step : plan.local) {
    if (step.reason.empty()) step.name = "#" + std::to_string(plan.reads[scan++] + 1);
  }
  plan.schedule.steps = choose_steps(plan.schedule);
}

}  // namespace aques::sql

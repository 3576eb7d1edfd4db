#include "agents/task_manager/run.hpp"

#include <algorithm>
#include <thread>

namespace aques::agents {
namespace {

using enum sql::Observation::State;

/// A table is read in parts of at least so many blocks and rows.
constexpr uint64_t min_part_blocks = 4096;
constexpr double min_part_rows = 250'000;
constexpr unsigned max_parts = 4;
constexpr size_t min_buffer_bytes = 2 * sql::page_bytes;

}  // namespace

Run::Run(sql::Plan whole, size_t buffer_bytes) : plan(std::move(whole)), tasks(plan.fragments.size()) {
  // A lone fragment has no other to inform, so its rows need not wait.
  buffer_bytes_ = tasks.size() > 1 ? std::max(buffer_bytes / tasks.size(), min_buffer_bytes) : min_buffer_bytes;
  for (const auto& fragment : plan.fragments) {
    auto& sources = sources_of_.emplace_back();
    for (size_t source = 0; source < plan.sources.size(); ++source) {
      const auto is_its = [&](const sql::TableVersion& table) {
        return table.name.source == plan.sources[source].source;
      };
      if (plan.sources[source].node == fragment.node && std::ranges::any_of(fragment.tables, is_its))
        sources.push_back(source);
    }
  }
}

unsigned Run::parts_wanted(size_t fragment) const {
  const sql::Step& step = plan.schedule.steps[fragment];
  if (!step.keys.empty()) return 1;
  // A part costs a process at the source and a thread here, beside those that take its rows.
  const uint64_t most = std::clamp(std::thread::hardware_concurrency() / 2, 2U, max_parts);
  const auto by_rows = static_cast<uint64_t>(std::min(step.rows / min_part_rows, 1e6));
  return static_cast<unsigned>(
      std::clamp<uint64_t>(std::min(plan.fragments[fragment].blocks / min_part_blocks, by_rows), 1, most));
}

unsigned Run::lanes_wanted(size_t source) const {
  unsigned lanes = 0;
  for (size_t fragment = 0; fragment < tasks.size(); ++fragment) {
    if (std::ranges::contains(sources_of_[fragment], source)) lanes += parts_wanted(fragment);
  }
  return std::max(lanes, 1U);
}

unsigned Run::free_lanes(size_t source) const {
  size_t busy = 0;
  for (size_t fragment = 0; fragment < tasks.size(); ++fragment) {
    if (std::ranges::contains(sources_of_[fragment], source)) busy += tasks[fragment].streams.size();
  }
  return reservations[source].lanes - static_cast<unsigned>(busy);
}

bool Run::any_waits_for(size_t source, size_t except) const {
  for (size_t other = 0; other < tasks.size(); ++other) {
    if (other != except && tasks[other].state == waiting && std::ranges::contains(sources_of_[other], source))
      return true;
  }
  return false;
}

unsigned Run::parts_to_start(size_t fragment) const {
  if (tasks[fragment].state != waiting) return 0;
  for (const auto& use : plan.schedule.steps[fragment].keys) {
    if (tasks[plan.schedule.routes[use.route].from].state != finished) return 0;
  }
  unsigned parts = parts_wanted(fragment);
  for (const size_t source : sources_of_[fragment]) {
    parts = std::min({parts, free_lanes(source), any_waits_for(source, fragment) ? 1U : parts});
  }
  return parts;
}

void Run::start(size_t fragment, unsigned parts, Clock::time_point now) {
  Task& task = tasks[fragment];
  task = {.state = running,
          .rows = std::make_shared<sql::Input>(buffer_bytes_),
          .starts = task.starts + 1,
          .parts = parts,
          .bytes = task.bytes,
          .started = now};
}

std::vector<sql::KeySource> Run::keys_for(size_t fragment) const {
  std::vector<sql::KeySource> keys;
  for (const auto& use : plan.schedule.steps[fragment].keys) {
    const sql::KeyRoute& route = plan.schedule.routes[use.route];
    keys.push_back({route, use.by_lookup, plan.fragments[route.from].columns, tasks[route.from].rows});
  }
  return keys;
}

bool Run::is_in_the_way(size_t fragment) const {
  return tasks[fragment].state == too_large && !tasks[fragment].is_spilling &&
         std::ranges::any_of(sources_of_[fragment],
                             [&](size_t source) { return free_lanes(source) == 0 && any_waits_for(source, fragment); });
}

bool Run::is_ready_for_root() const {
  return std::ranges::all_of(tasks, [](const Task& task) { return task.state == finished || task.state == too_large; });
}

bool Run::upsets_plan(size_t fragment) const {
  const Task& task = tasks[fragment];
  const auto rows = static_cast<double>(task.rows->rows());
  const double expected = plan.schedule.steps[fragment].rows;
  return std::ranges::any_of(plan.schedule.routes, [&](const sql::KeyRoute& route) {
    if (task.state == too_large) return route.to == fragment && rows > expected && tasks[route.from].state == finished;
    const Task& other = tasks[route.to];
    const bool other_is_surprise =
        other.state == too_large && static_cast<double>(other.rows->rows()) > plan.schedule.steps[route.to].rows;
    return route.from == fragment && other.state != finished && (sql::is_surprise(rows, expected) || other_is_surprise);
  });
}

bool Run::waits_in_vain() const {
  for (size_t fragment = 0; fragment < tasks.size(); ++fragment) {
    const auto is_lost = [&](const sql::KeyUse& use) {
      return tasks[plan.schedule.routes[use.route].from].state == too_large;
    };
    if (tasks[fragment].state == waiting && std::ranges::any_of(plan.schedule.steps[fragment].keys, is_lost))
      return true;
  }
  return false;
}

std::vector<sql::Observation> Run::observations() const {
  std::vector<sql::Observation> observed;
  observed.reserve(tasks.size());
  for (const auto& task : tasks)
    observed.push_back({task.state, task.state == waiting ? 0 : static_cast<double>(task.rows->rows())});
  return observed;
}

std::vector<size_t> Run::adopt(std::vector<sql::Step> steps, const std::vector<sql::Observation>& observed) {
  ++replans;
  std::vector<size_t> stopped;
  for (size_t fragment = 0; fragment < tasks.size(); ++fragment) {
    sql::Step& step = plan.schedule.steps[fragment];
    const auto is_same =
        std::ranges::equal(step.keys, steps.at(fragment).keys, {}, &sql::KeyUse::route, &sql::KeyUse::route);
    if (observed[fragment].state == finished || (observed[fragment].state != waiting && is_same)) continue;
    // One that has finished meanwhile starts again too: later keys were allowed on the strength of its new ones.
    if (tasks[fragment].state != waiting) stopped.push_back(fragment);
    tasks[fragment].state = waiting;
    step = std::move(steps[fragment]);
  }
  return stopped;
}

}  // namespace aques::agents

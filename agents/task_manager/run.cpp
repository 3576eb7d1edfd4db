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
  for (auto& use : plan.sources) reservations.push_back({std::move(use), "", 0});
  for (size_t number = 0; number < tasks.size(); ++number) {
    const sql::Fragment& fragment = plan.fragments[number];
    const auto site = std::ranges::find_if(reservations, [&](const Reservation& one) {
      return one.use.node == fragment.node &&
             (!fragment.node.empty() || one.use.source == fragment.tables[0].name.source);
    });
    site_of_.push_back(static_cast<size_t>(site - reservations.begin()));
    reservations.at(site_of_.back()).lanes += parts_wanted(number);
  }
  for (Reservation& reservation : reservations) reservation.lanes = std::max(reservation.lanes, 1U);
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

unsigned Run::free_lanes(size_t site) const {
  size_t busy = 0;
  for (size_t fragment = 0; fragment < tasks.size(); ++fragment) {
    if (site_of_[fragment] == site) busy += tasks[fragment].streams.size();
  }
  return reservations[site].lanes - static_cast<unsigned>(busy);
}

bool Run::any_waits_for(size_t site, size_t except) const {
  for (size_t other = 0; other < tasks.size(); ++other) {
    if (other != except && tasks[other].state == waiting && site_of_[other] == site) return true;
  }
  return false;
}

bool Run::is_done_with(size_t site) const {
  for (size_t fragment = 0; fragment < tasks.size(); ++fragment) {
    if (site_of_[fragment] == site && tasks[fragment].state != finished) return false;
  }
  return true;
}

unsigned Run::parts_to_start(size_t fragment) const {
  if (tasks[fragment].state != waiting) return 0;
  for (const auto& use : plan.schedule.steps[fragment].keys) {
    if (tasks[plan.schedule.routes[use.route].from].state != finished) return 0;
  }
  const size_t site = site_of_[fragment];
  return std::min(free_lanes(site), any_waits_for(site, fragment) ? 1U : parts_wanted(fragment));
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
  const size_t site = site_of_[fragment];
  return tasks[fragment].state == too_large && !tasks[fragment].is_spilling && free_lanes(site) == 0 &&
         any_waits_for(site, fragment);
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

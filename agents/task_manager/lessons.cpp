#include "agents/task_manager/lessons.hpp"

#include <algorithm>
#include <cmath>

namespace aques::agents {
namespace {

/// An estimate that is within this factor, or this many rows, is good enough.
constexpr double tolerated_factor = 1.25;
constexpr double tolerated_rows = 20;

}  // namespace

std::optional<protocols::Lesson> lesson_from(const Run& run, size_t fragment) {
  const sql::Schedule& schedule = run.plan.schedule;
  const Task& task = run.tasks[fragment];
  double share = 1;
  for (size_t i = 0; i < task.keys.size(); ++i) {
    const double domain = schedule.routes[schedule.steps[fragment].keys[i].route].domain;
    share *= std::min(static_cast<double>(task.keys[i]) / domain, 1.0);
  }
  const auto rows = static_cast<double>(task.rows->rows());
  const double expected = schedule.estimates[fragment].rows * share;
  const auto [least, most] = std::minmax(rows, expected);
  if (share == 0 || most <= least * tolerated_factor || most - least <= tolerated_rows) return {};

  const sql::Fragment& sent = run.plan.fragments[fragment];
  protocols::Lesson lesson{sent.tables[0].name.text()};
  if (sent.whole_table && task.keys.empty()) {
    lesson.seen.tables[lesson.table] = {rows, sent.catalog_rows};
  }
  lesson.seen.fragments[sent.signature] = rows / share;
  return lesson;
}

}  // namespace aques::agents

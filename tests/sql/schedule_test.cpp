#include "sql/optimize/schedule.hpp"

#include <doctest/doctest.h>

namespace aques::sql {
namespace {

using enum Observation::State;

/// A chain of fragments of the given sizes, in which each can send keys to its neighbours.
Schedule chain(const std::vector<double>& sizes) {
  Schedule schedule;
  for (size_t i = 0; i < sizes.size(); ++i) {
    schedule.estimates.push_back(
        {.rows = sizes[i], .row_cost = 1, .key_cost = 1, .max_keys = 1e6, .audience = {.everyone = true}});
    if (i == 0) continue;
    for (const auto& [from, to] : {std::pair(i - 1, i), std::pair(i, i - 1)}) {
      schedule.routes.push_back({.from = from,
                                 .from_columns = {i},
                                 .to = to,
                                 .columns = {{.sql = std::to_string(i)}},
                                 .keys = sizes[from],
                                 .domain = 1e6,
                                 .table_rows = sizes[to]});
    }
  }
  return schedule;
}

std::vector<size_t> origins(const Schedule& schedule, const Step& step) {
  std::vector<size_t> found;
  found.reserve(step.keys.size());
  for (const auto& use : step.keys) found.push_back(schedule.routes[use.route].from);
  return found;
}

TEST_CASE("keys flow from the small end of a chain of joins") {
  const Schedule schedule = chain({1e6, 1e6, 10});
  const auto steps = choose_steps(schedule);
  CHECK(origins(schedule, steps[0]) == std::vector<size_t>{1});
  CHECK(origins(schedule, steps[1]) == std::vector<size_t>{2});
  CHECK(steps[2].keys.empty());
}

TEST_CASE("keys that would remove nothing are not waited for") {
  for (const auto& step : choose_steps(chain({1e6, 1e6}))) CHECK(step.keys.empty());
}

TEST_CASE("keys of an unshared source reach no peer, also by way of a shared one") {
  Schedule schedule = chain({10, 1e6, 1e6});
  schedule.estimates[2].node = "peer";
  schedule.estimates[2].audience = {.nodes = {"peer"}};
  CHECK(origins(schedule, choose_steps(schedule)[2]) == std::vector<size_t>{1});
  schedule.estimates[0].audience = {};
  const auto steps = choose_steps(schedule);
  CHECK(origins(schedule, steps[1]) == std::vector<size_t>{0});
  CHECK(steps[2].keys.empty());
}

TEST_CASE("one peer's keys reach no other") {
  Schedule schedule = chain({10, 1e6});
  schedule.estimates[0].node = "north";
  schedule.estimates[0].audience = {.nodes = {"north"}};
  schedule.estimates[1].node = "south";
  schedule.estimates[1].audience = {.nodes = {"south"}};
  CHECK(choose_steps(schedule)[1].keys.empty());
}

TEST_CASE("a fragment that proves small has a large one started again with its keys") {
  Schedule schedule = chain({1e6, 1e6});
  schedule.steps = choose_steps(schedule);
  CHECK(origins(schedule, choose_steps(schedule, {{finished, 10}, {running, 100}})[1]) == std::vector<size_t>{0});
  CHECK(choose_steps(schedule, {{finished, 9e5}, {running, 100}})[1].keys.empty());
}

TEST_CASE("nothing waits for a fragment that proves too large") {
  Schedule schedule = chain({10, 1e6});
  schedule.steps = choose_steps(schedule);
  REQUIRE(!schedule.steps[1].keys.empty());
  CHECK(choose_steps(schedule, {{too_large, 5e5}, {waiting, 0}})[1].keys.empty());
}

}  // namespace
}  // namespace aques::sql

#pragma once

#include <cstdint>
#include <vector>

#include "sql/plan.hpp"

namespace aques::sql {

/// How far a fragment has come.
struct Observation {
  enum class State : uint8_t {
    waiting,
    running,
    too_large,  ///< Its rows have filled their buffer, so it has no keys to give.
    finished,
  };
  State state = State::waiting;
  double rows = 0;  ///< So far.
};

/// Chooses which fragments wait for keys from which others, so that the whole costs least. With `observed`, it
/// keeps what has finished, and changes the keys of a running fragment only where starting it again pays.
std::vector<Step> choose_steps(const Schedule& schedule, const std::vector<Observation>& observed = {});

/// Whether `rows` is so far from `expected` that the rest of the query should be planned again.
bool is_surprise(double rows, double expected);

}  // namespace aques::sql

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agents/task_manager/reservations.hpp"
#include "sql/execute/restriction.hpp"
#include "sql/optimize/schedule.hpp"

namespace aques::agents {

/// One fragment of a running query.
struct Task {
  sql::Observation::State state = sql::Observation::State::waiting;
  std::shared_ptr<sql::Input> rows;
  std::vector<Child> streams;  ///< Those still open: one for each part.
  bool is_spilling = false;

  // For the learner, and for EXPLAIN ANALYZE.
  unsigned starts = 0;
  unsigned parts = 1;
  std::vector<uint64_t> keys;  ///< As in sql::Restricted.
  uint64_t bytes = 0;          ///< Over all its starts.
  Clock::time_point started;
  Clock::duration time{};
};

/// The state of a plan's fragments, and what may happen next. It sends nothing.
///
/// A fragment starts once its keys are there and its site has a free lane. Its rows are buffered until it ends or
/// fills its buffer. When all have done one or the other, the root starts, and reads the rest as it streams in.
class Run {
 public:
  Run() = default;
  Run(sql::Plan plan, size_t buffer_bytes);

  /// The snapshot that a fragment reads from.
  const Reservation& reservation_of(size_t fragment) const { return reservations[site_of_[fragment]]; }
  /// Whether every fragment that reads from the snapshot at position `site` has finished.
  bool is_done_with(size_t site) const;

  /// In how many parts a fragment can start now: 0 if it cannot.
  unsigned parts_to_start(size_t fragment) const;
  void start(size_t fragment, unsigned parts, Clock::time_point now);
  std::vector<sql::KeySource> keys_for(size_t fragment) const;
  /// Whether a fragment that has filled its buffer holds a lane that another one needs.
  bool is_in_the_way(size_t fragment) const;
  bool is_ready_for_root() const;

  /// Whether a fragment's rows so far call for planning the rest again.
  bool upsets_plan(size_t fragment) const;
  /// Whether a fragment waits for keys from one that is too large to give them.
  bool waits_in_vain() const;
  std::vector<sql::Observation> observations() const;
  /// Takes on the steps chosen from `observed`. Returns the fragments that must be stopped, to start again.
  std::vector<size_t> adopt(std::vector<sql::Step> steps, const std::vector<sql::Observation>& observed);

  sql::Plan plan;
  std::vector<Task> tasks;
  Reservations reservations;  ///< One for each of the plan's `sources`.
  size_t placements = 1;      ///< How many plans this one was chosen from.
  unsigned replans = 0;

 private:
  unsigned parts_wanted(size_t fragment) const;
  unsigned free_lanes(size_t site) const;
  bool any_waits_for(size_t site, size_t except) const;

  std::vector<size_t> site_of_;  // Each fragment's position in `reservations`.
  size_t buffer_bytes_ = 0;
};

}  // namespace aques::agents

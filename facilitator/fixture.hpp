#pragma once

#include "facilitator/federation.hpp"

namespace aques {

/// A federation for tests: the real router, facilitator and dialogs, but no thread and no clock. Nothing happens until
/// the test steps it, and the same test always runs the same way. A worker runs to its end within one step.
/// A Conversation cannot wait here, so `run` first, and read what has come with `receive({})`.
class Fixture : public Federation {
 public:
  Fixture();
  Fixture(const Fixture&) = delete;
  Fixture& operator=(const Fixture&) = delete;
  ~Fixture() = default;

  /// Gives one agent one turn, with at most one message from another. Returns whether any had something to do.
  bool step();
  /// Steps until nothing is left to do.
  void run();
  /// Moves the clock on, and runs each timer at its time.
  void advance(Clock::duration duration);
  /// Every message that has passed the router.
  const std::vector<TraceEvent>& messages() const { return messages_; }

 private:
  class SteppedScheduler;
  SteppedScheduler& scheduler() const;

  std::vector<TraceEvent> messages_;
  Observation observation_;
};

}  // namespace aques

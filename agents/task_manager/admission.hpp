#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

namespace aques::agents {

/// Lets a set number of queries run at once, and the others in the order that they came.
class Admission {
 public:
  static constexpr size_t max_waiting = 1000;
  /// A query runs while it holds this.
  using Ticket = std::shared_ptr<void>;

  explicit Admission(unsigned places) : state_(std::make_shared<State>(places)) {}

  /// A ticket if one is free and no one waits, else null.
  Ticket try_enter();
  /// Waits for a ticket. Null if `stop` fires first. Throws Failure if too many wait already.
  Ticket enter(const std::stop_token& stop);

 private:
  struct State {
    explicit State(unsigned places) : free(places) {}
    std::mutex mutex;
    unsigned free;
    std::list<std::condition_variable_any> waiting;
  };
  Ticket issue();

  std::shared_ptr<State> state_;  // Shared with the tickets.
};

}  // namespace aques::agents

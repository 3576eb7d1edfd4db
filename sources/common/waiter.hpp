#pragma once

#include <chrono>
#include <stop_token>

namespace aques::sources {

/// How long a server has to confirm a cancel before its connection is dropped.
inline constexpr std::chrono::seconds cancel_timeout{3};

/// When to give up waiting for a server.
struct Patience {
  using Clock = std::chrono::steady_clock;
  static Patience within(Clock::duration time, std::stop_token stop = {}) {
    return {std::move(stop), Clock::now() + time};
  }

  std::stop_token stop;
  Clock::time_point deadline = Clock::time_point::max();
};

/// Waits on a socket in a way that a stop token can interrupt.
class Waiter {
 public:
  Waiter();
  ~Waiter();
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

  /// The `poll` events that came, or 0 past the deadline. Throws when the stop token fires.
  short wait(int socket, short events, const Patience& patience) const;

 private:
  int alarm_;
};

}  // namespace aques::sources

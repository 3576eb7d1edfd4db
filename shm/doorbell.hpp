#pragma once

#include <sched.h>

#include <atomic>
#include <chrono>
#include <cstdint>

#include "shm/descriptor.hpp"
#include "shm/limits.hpp"

namespace aques {

/// Wakes a thread that waits in `poll` for sockets as well.
class WakeEvent {
 public:
  WakeEvent();
  void signal() const;
  void clear() const;
  int descriptor() const { return event_.get(); }

 private:
  Descriptor event_;
};

/// Wakes one thread, from any process. It lives in shared memory, and costs no system call unless that thread sleeps.
class alignas(64) Doorbell {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  /// Call after publishing work. A thread that sleeps in `poll` is woken through its event.
  void ring(const WakeEvent* event = nullptr) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (!asleep() || asleep_.exchange(0) == 0) return;
    event != nullptr ? event->signal() : wake();
  }
  /// Wakes the thread even if a ringer was killed between clearing the flag and its system call.
  void wake();
  bool asleep() const { return asleep_.load(std::memory_order_relaxed) != 0; }

  /// Announces sleep, and calls `block` unless work has come meanwhile.
  template <class Ready, class Block>
  void sleep(Ready ready, Block block) {
    asleep_.store(1);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (!ready()) block();
    asleep_.store(0, std::memory_order_relaxed);
  }
  /// Sleeps until a ring or the deadline.
  template <class Ready>
  void sleep_until(Ready ready, TimePoint deadline) {
    sleep(ready, [&] { wait(deadline); });
  }

 private:
  void wait(TimePoint deadline);
  std::atomic<std::uint32_t> asleep_;
};

/// Looks for work briefly before a thread sleeps, as long as that pays: waking a sleeper costs ten times a message.
class Spinner {
 public:
  /// Returns whether work came.
  template <class Ready>
  bool spin(Ready ready) {
    if (skips_ > 0) {
      --skips_;
      return false;
    }
    const auto began = std::chrono::steady_clock::now();
    for (;;) {
      // The thread that we wait for may need this core.
      sched_yield();
      const auto waited = std::chrono::steady_clock::now() - began;
      if (waited > crowded_time) return back_off(max_skips);
      if (ready()) {
        penalty_ /= 2;
        return true;
      }
      if (waited > spin_time) return back_off(std::min(2 * penalty_ + 1, max_skips));
    }
  }

 private:
  /// A yield this long gave the core to real work. A sleeper would have been woken ahead of that work.
  static constexpr std::chrono::microseconds crowded_time{500};
  static constexpr unsigned max_skips = 255;

  bool back_off(unsigned penalty) {
    penalty_ = penalty;
    skips_ = penalty / 2;
    return false;
  }

  unsigned penalty_ = 0;
  unsigned skips_ = 0;
};

}  // namespace aques

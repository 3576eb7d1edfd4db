#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace aques::access {

/// Past so many wrong passwords from one address, none a minute after the last, each holds back the next check.
inline constexpr unsigned max_quick_misses = 10;
inline constexpr std::chrono::minutes miss_memory{1};
inline constexpr std::chrono::milliseconds miss_delay{250};

/// Slows the guessing of passwords. It refuses nobody, so that no guesser can lock a user out.
class Guesses {
 public:
  /// Waits for the turn of `address`, and returns what `is_right` does. `watch` may throw, to give up the wait.
  bool check(const std::string& address, const std::function<bool()>& is_right, const std::function<void()>& watch);

 private:
  struct Misses {
    unsigned count = 0;
    std::chrono::steady_clock::time_point last;
  };

  std::mutex mutex_;
  std::map<std::string, Misses> misses_;
};

}  // namespace aques::access

#include "agents/gui/access/guesses.hpp"

#include <thread>

namespace aques::access {

bool Guesses::check(const std::string& address, const std::function<bool()>& is_right,
                    const std::function<void()>& watch) {
  for (;;) {
    // One check at a time: guesses cannot race past the count, nor take more than one core.
    std::unique_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    std::erase_if(misses_, [&](const auto& entry) { return now > entry.second.last + miss_memory; });
    const Misses misses = misses_.contains(address) ? misses_[address] : Misses();
    if (misses.count < max_quick_misses || now >= misses.last + miss_delay) {
      if (is_right()) return true;
      misses_[address] = {misses.count + 1, now};
      return false;
    }
    lock.unlock();
    std::this_thread::sleep_until(misses.last + miss_delay);
    watch();
  }
}

}  // namespace aques::access

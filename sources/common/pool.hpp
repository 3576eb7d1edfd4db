#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "sources/common/errors.hpp"
#include "sources/common/options.hpp"

namespace aques::sources {

/// Lends at most a fixed number of things at once, and keeps those that come back.
template <class T>
class Pool {
  struct State {
    std::mutex mutex;
    std::condition_variable_any returned;
    std::vector<std::unique_ptr<T>> idle;
    size_t size = 0;
    size_t free = 0;
  };

 public:
  /// A place in the pool, given back on destruction with whatever `item` then holds. It may outlive the pool.
  class Lease {
   public:
    Lease() = default;
    Lease(Lease&&) = default;
    ~Lease() {
      if (!state_) return;
      const std::lock_guard lock(state_->mutex);
      if (item) state_->idle.push_back(std::move(item));
      ++state_->free;
      state_->returned.notify_all();
    }

    explicit operator bool() const { return state_ != nullptr; }
    T* operator->() const { return item.get(); }
    T& operator*() const { return *item; }

    std::unique_ptr<T> item;  ///< Empty where the pool had nothing idle: the holder makes one.

   private:
    friend Pool;
    std::shared_ptr<State> state_;
  };

  explicit Pool(size_t size) { state_->size = state_->free = size; }

  /// Waits for a place. Throws when `stop` fires.
  Lease take(const std::stop_token& stop) {
    std::unique_lock lock(state_->mutex);
    state_->returned.wait(lock, stop, [&] { return state_->free > 0; });
    check(stop);
    return lend();
  }

  /// Waits for one of the connections of the source that has these options, as long as they allow.
  Lease take(const Options& options, const std::stop_token& stop) {
    std::unique_lock lock(state_->mutex);
    const bool is_free =
        state_->returned.wait_for(lock, stop, options.wait_timeout(), [&] { return state_->free > 0; });
    check(stop);
    if (!is_free) throw busy_error(options.source(), state_->size, options.wait_timeout());
    return lend();
  }

  /// A place that would merely be of use, or an empty lease: half of the places are kept for those who need one.
  Lease try_take() {
    const std::lock_guard lock(state_->mutex);
    return 2 * state_->free > state_->size ? lend() : Lease();
  }

  /// Makes room for one more, and puts `item` there.
  void add(std::unique_ptr<T> item) {
    const std::lock_guard lock(state_->mutex);
    state_->idle.push_back(std::move(item));
    ++state_->size;
    ++state_->free;
  }

 private:
  Lease lend() {
    Lease lease;
    lease.state_ = state_;
    --state_->free;
    if (!state_->idle.empty()) {
      lease.item = std::move(state_->idle.back());
      state_->idle.pop_back();
    }
    return lease;
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// Calls `use` on a leased connection, after `connect` if the pool had none idle. The server may have closed an idle
/// one, so that is replaced if it breaks.
auto first_use(auto& lease, const auto& connect, const auto& use, const std::stop_token& stop) {
  if (lease.item) {
    try {
      return use();
    } catch (const sql::Error&) {
      if (!lease->broken() || stop.stop_requested()) throw;
      lease.item.reset();
    }
  }
  lease.item = connect();
  return use();
}

}  // namespace aques::sources

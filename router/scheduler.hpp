#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "dialog/transition.hpp"

namespace aques {

/// Where agents get the time, and threads for their workers. A test fixture has its own.
class Scheduler {
 public:
  virtual ~Scheduler() = default;
  virtual Clock::time_point now() const = 0;
  virtual bool has_threads() const { return true; }
  virtual void run(std::move_only_function<void()> task) = 0;
};

/// The real clock, and a thread for every task at once, since a task may block until another has run.
class WorkerPool final : public Scheduler {
 public:
  /// How long a thread waits for its next task before it ends.
  static constexpr std::chrono::seconds idle_limit{30};

  ~WorkerPool() override;
  Clock::time_point now() const override { return Clock::now(); }
  void run(std::move_only_function<void()> task) override;

 private:
  void work(std::list<std::jthread>::iterator self);

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::deque<std::move_only_function<void()>> tasks_;
  std::size_t idle_ = 0;
  bool stopping_ = false;
  std::list<std::jthread> threads_;
  /// The thread that ended last, which the next one to end joins.
  std::jthread ended_;
};

/// Names the calling thread, for `top` and debuggers.
void name_thread(std::string_view name);

}  // namespace aques

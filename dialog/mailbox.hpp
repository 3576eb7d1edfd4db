#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace aques {

class DialogManager;

/// Carries tasks from any thread to the one that owns a `Target`.
template <class Target>
class TaskQueue {
 public:
  using Task = std::move_only_function<void(Target&)>;

  explicit TaskQueue(std::function<void()> wake) : wake_(std::move(wake)) {}

  /// Returns false, and drops the task, if the queue is closed.
  bool post(Task task) {
    const std::scoped_lock lock(mutex_);
    if (!wake_) return false;
    tasks_.push_back(std::move(task));
    if (!waiting_.exchange(true)) wake_();
    return true;
  }

  bool has_tasks() const { return waiting_.load(std::memory_order_acquire); }

  /// Runs the tasks that have come, in order. Returns whether there were any.
  bool run(Target& target) {
    if (!has_tasks()) return false;
    std::vector<Task> tasks;
    {
      const std::scoped_lock lock(mutex_);
      tasks.swap(tasks_);
      waiting_ = false;
    }
    for (Task& task : tasks) std::exchange(task, nullptr)(target);
    return true;
  }

  /// Refuses tasks from now on.
  void close() {
    const std::scoped_lock lock(mutex_);
    wake_ = nullptr;
  }

 private:
  std::mutex mutex_;
  std::vector<Task> tasks_;
  std::function<void()> wake_;
  std::atomic<bool> waiting_ = false;
};

/// How workers and other threads of its process reach an agent.
class Mailbox : public TaskQueue<DialogManager> {
 public:
  using TaskQueue::TaskQueue;
};

}  // namespace aques

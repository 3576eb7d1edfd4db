#include "router/scheduler.hpp"

#include <pthread.h>

#include <string>
#include <utility>

namespace aques {

WorkerPool::~WorkerPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wanted_.notify_all();
  threads_.clear();
}

void WorkerPool::run(std::move_only_function<void()> task) {
  std::unique_lock lock(mutex_);
  if (idle_ <= tasks_.size()) {
    const auto self = threads_.emplace(threads_.end());
    try {
      *self = std::jthread([this, self] { work(self); });
    } catch (...) {
      threads_.erase(self);
      throw;
    }
    ++idle_;
  }
  tasks_.push_back(std::move(task));
  lock.unlock();
  wanted_.notify_one();
}

void WorkerPool::work(std::list<std::jthread>::iterator self) {
  name_thread("worker");
  std::unique_lock lock(mutex_);
  while (wanted_.wait_for(lock, idle_limit, [&] { return stopping_ || !tasks_.empty(); })) {
    if (tasks_.empty()) return;
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    --idle_;
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    ++idle_;
  }
  --idle_;
  const std::jthread previous = std::exchange(ended_, std::move(*self));
  threads_.erase(self);
  lock.unlock();
}

void name_thread(std::string_view name) {
  constexpr std::size_t longest = 15;
  pthread_setname_np(pthread_self(), std::string(name.substr(0, longest)).c_str());
}

}  // namespace aques

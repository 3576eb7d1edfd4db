#pragma once

#include <memory>
#include <stop_token>

#include "kqml/message.hpp"

namespace aques {

struct JobState;

/// What long work sees of its dialog. It may be copied, and used from several threads while the work runs.
class Worker {
 public:
  explicit Worker(std::shared_ptr<JobState> state) : state_(std::move(state)) {}

  /// Fires when the dialog ends or stops the job. Callbacks on it run on the agent's thread, so keep them short.
  std::stop_token stop_token() const;
  /// Sends the dialog a message, which takes a `from_self` row. Messages arrive in order.
  void post(Performative performative, const Content& content = {}) const;
  /// Waits for a credit from `Job::grant` and uses it up. Returns false if the work should stop instead.
  bool take_credit() const;

 private:
  std::shared_ptr<JobState> state_;
};

/// What a dialog sees of its long work. Dropping it does not stop the work.
class Job {
 public:
  Job() = default;
  explicit Job(std::shared_ptr<JobState> state) : state_(std::move(state)) {}

  /// Lets the worker's `take_credit` pass this many more times.
  void grant(std::size_t credits) const;
  /// Fires the worker's stop token. What it posts or throws from now on is dropped.
  void stop() const;
  explicit operator bool() const { return state_ != nullptr; }

 private:
  std::shared_ptr<JobState> state_;
};

}  // namespace aques

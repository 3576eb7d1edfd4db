#include "agents/task_manager/admission.hpp"

#include "kqml/failure.hpp"

namespace aques::agents {

Admission::Ticket Admission::try_enter() {
  const std::scoped_lock lock(state_->mutex);
  return state_->free > 0 && state_->waiting.empty() ? issue() : nullptr;
}

Admission::Ticket Admission::enter(const std::stop_token& stop) {
  std::unique_lock lock(state_->mutex);
  auto& waiting = state_->waiting;
  if (waiting.size() >= max_waiting) {
    throw Failure("the node is busy: " + std::to_string(max_waiting) + " queries are waiting already",
                  "try again later");
  }
  const auto place = waiting.emplace(waiting.end());
  const bool is_let_in = place->wait(lock, stop, [&] { return place == waiting.begin() && state_->free > 0; });
  waiting.erase(place);
  if (!waiting.empty()) waiting.front().notify_one();
  return is_let_in ? issue() : nullptr;
}

Admission::Ticket Admission::issue() {
  --state_->free;
  return {state_.get(), [state = state_](void*) {
            const std::scoped_lock lock(state->mutex);
            ++state->free;
            if (!state->waiting.empty()) state->waiting.front().notify_one();
          }};
}

}  // namespace aques::agents

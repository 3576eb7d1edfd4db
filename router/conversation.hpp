#pragma once

#include <memory>
#include <optional>

#include "dialog/transition.hpp"
#include "kqml/message.hpp"

namespace aques {

struct ConversationState;

/// Makes an ordinary thread the initiator of a dialog. Any thread may call it. Dropping it cancels the dialog.
class Conversation {
 public:
  explicit Conversation(std::shared_ptr<ConversationState> state) : state_(std::move(state)) {}
  Conversation(Conversation&&) noexcept = default;
  Conversation& operator=(Conversation other) noexcept {
    state_.swap(other.state_);
    return *this;
  }
  ~Conversation();

  /// Sends the dialog a message, as its initiator.
  void send(Performative performative, const Content& content = {}) const;
  /// Sends `cancel`. Unless its table says otherwise, the dialog ends with the `sorry` "cancelled".
  void cancel() const { send(aques::cancel); }

  /// Waits for the next message that the dialog `send`s. Returns nothing once it has ended and all are read.
  std::optional<Message> receive() const;
  /// The same, but also returns nothing when the time is up; `ended` tells which.
  std::optional<Message> receive(Clock::duration limit) const;
  /// Waits for the next message. Throws Failure if it is `sorry` or `error`, or if none comes.
  Message answer() const;
  /// Waits for the dialog's end, dropping its messages. Throws Failure if one is `sorry` or `error`.
  void wait() const;
  /// Whether the dialog has ended and all its messages are read.
  bool ended() const;
  /// Lets the dialog go on alone, and drops what it sends.
  void detach() &&;

 private:
  std::shared_ptr<ConversationState> state_;
};

}  // namespace aques

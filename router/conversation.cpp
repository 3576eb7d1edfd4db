#include "router/conversation.hpp"

#include "dialog/manager.hpp"
#include "dialog/relay.hpp"
#include "router/agent_handle.hpp"

namespace aques {

struct ConversationState final : Listener {
  void hear(Message message) override {
    {
      const std::scoped_lock lock(mutex);
      messages.push_back(std::move(message));
    }
    changed.notify_all();
  }

  void close() override {
    {
      const std::scoped_lock lock(mutex);
      closed = true;
    }
    changed.notify_all();
  }

  bool has_news() const { return closed || !messages.empty(); }

  std::optional<Message> pop() {
    if (messages.empty()) return std::nullopt;
    Message message = std::move(messages.front());
    messages.pop_front();
    return message;
  }

  std::shared_ptr<Mailbox> mailbox;
  Principal principal;
  /// Only the agent's thread uses it.
  DialogId dialog = DialogId::none;

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Message> messages;
  bool closed = false;
};

namespace {

void throw_if_failure(const Message& message) {
  if (message.performative() == sorry || message.performative() == error) throw message.failure();
}

struct Question {
  Message message;
  Child child = Child::none;
};

void put_question(Dialog& dialog, const Message&, Question& question) {
  const Message message = std::move(question.message);
  question.child = dialog.ask(message.receiver(), message.protocol(), message.performative(), message);
}

void pass_down(Dialog& dialog, const Message& message, Question& question) {
  dialog.send(question.child, message.performative(), message);
}

constexpr State relaying{"relaying"};

// clang-format off
constexpr auto relay = protocol<NoAgent, Question>("relay", {
    {start,    on_begin,             &put_question,    relaying},
    {relaying, anything,             &pass_down,       stay},
    {relaying, from_child(anything), &relay_reply,     either(stay, finish)},
    {relaying, from_child(sorry),    &relay_reply,     either(stay, finish)},
    {relaying, from_child(error),    &relay_reply,     either(stay, finish)},
    {relaying, child_ended,          &finish_when_all_have, either(stay, finish)},
});
// clang-format on

}  // namespace

Conversation AgentHandle::open(const Protocol& protocol, DialogData data, Principal principal) const {
  auto state = std::make_shared<ConversationState>();
  state->mailbox = mailbox_;
  state->principal = std::move(principal);
  const bool posted = mailbox_ && mailbox_->post([=, data = std::move(data)](DialogManager& manager) mutable {
    state->dialog = manager.issue(protocol, std::move(data), state->principal, state);
    manager.settle();
  });
  if (!posted) {
    state->hear(Message({.performative = sorry}, Failure("agent \"" + name_ + "\" has stopped")));
    state->close();
  }
  return Conversation(state);
}

Conversation AgentHandle::ask(std::string_view agent, std::string_view protocol, Performative performative,
                              const Content& content, Principal principal) const {
  const Message question({.performative = performative, .receiver = agent, .protocol = protocol}, content);
  return issue(relay, {question}, std::move(principal));
}

Conversation::~Conversation() {
  if (!state_ || !state_->mailbox || ended()) return;
  state_->mailbox->post([state = state_](DialogManager& manager) {
    manager.detach(state->dialog);
    manager.answer(state->dialog, Origin::initiator, Message({.performative = aques::cancel}, {}));
  });
}

void Conversation::send(Performative performative, const Content& content) const {
  if (!state_->mailbox) return;
  const Principal& principal = state_->principal;
  Message message({.performative = performative, .principal_kind = principal.kind, .principal_name = principal.name},
                  content);
  state_->mailbox->post([state = state_, message = std::move(message)](DialogManager& manager) {
    manager.answer(state->dialog, Origin::initiator, message);
  });
}

std::optional<Message> Conversation::receive() const {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait(lock, [&] { return state_->has_news(); });
  return state_->pop();
}

std::optional<Message> Conversation::receive(Clock::duration limit) const {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait_for(lock, limit, [&] { return state_->has_news(); });
  return state_->pop();
}

Message Conversation::answer() const {
  std::optional<Message> message = receive();
  if (!message) throw Failure("the dialog ended without an answer");
  throw_if_failure(*message);
  return std::move(*message);
}

void Conversation::wait() const {
  while (const std::optional<Message> message = receive()) throw_if_failure(*message);
}

bool Conversation::ended() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->closed && state_->messages.empty();
}

void Conversation::detach() && {
  const auto state = std::move(state_);
  if (state->mailbox) state->mailbox->post([state](DialogManager& manager) { manager.detach(state->dialog); });
}

}  // namespace aques

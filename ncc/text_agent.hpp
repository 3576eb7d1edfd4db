#pragma once

#include <atomic>
#include <map>

#include "dialog/dialog.hpp"
#include "kqml/text.hpp"
#include "router/agent_handle.hpp"

namespace aques {

/// Stands for one text client in the federation: it turns the client's labels into dialogs, and back.
class TextAgent {
 public:
  /// How it reaches its client, and learns who else is one.
  struct Line {
    std::function<void(const Expression&)> write;
    std::function<bool(std::string_view name)> is_text_client;
  };
  /// A message from the client, or none if it will send no more. `ticket` is dropped once the message is on its way.
  struct Utterance {
    std::optional<Message> message;
    std::shared_ptr<void> ticket;
  };

  explicit TextAgent(Line line) : line_(std::move(line)) {}

  /// The tables that it serves, and all that it has.
  static std::span<const Protocol> protocols();
  static std::span<const Protocol> tables();
  /// Hands the agent a message from its client.
  static void hear(const AgentHandle& agent, Utterance utterance);

  /// For any thread: whether the client has a conversation open.
  bool in_conversation() const { return conversations_ > 0; }
  /// For any thread: whether it has sent other text clients more labels than they have replied to.
  bool awaits_reply() const { return unanswered_labels_ > 0; }

 private:
  struct Tables;

  /// One conversation of the client's.
  struct Exchange {
    Utterance first;
    /// The label that we give it, and the one that the client wants replies to carry.
    std::string label;
    std::optional<Expression> clients_label;
    Child child = Child::none;
    /// One reply ends it.
    bool single = false;
    /// The client expects no `tell` for it.
    bool unacknowledged = false;
    bool needs_credit = false;
    /// It is the client that answers.
    bool inbound = false;
    /// It counts among the unanswered labels.
    bool awaits_reply = false;
    std::shared_ptr<void> listed;
  };
  struct Listing {
    Worker dialog;
    const Exchange* exchange;
  };

  void take_from_client(Dialog& dialog, const Message& message, Exchange& exchange);
  void open(Dialog& dialog, const Message& message, Exchange& exchange);
  void pass_to_agent(Dialog& dialog, const Message& message, Exchange& exchange);
  void write_reply(Dialog& dialog, const Message& message, Exchange& exchange);
  void write_question(Dialog& dialog, const Message& message, Exchange& exchange);
  void write_more(Dialog& dialog, const Message& message, Exchange& exchange);
  void write_cancel(Dialog& dialog, const Message& message, Exchange& exchange);
  void pass_answer(Dialog& dialog, const Message& message, Exchange& exchange);

  void end_input(Dialog& dialog);
  void complain(const Failure& failure, const Exchange& exchange) const;
  void note_reply();
  void list(Dialog& dialog, Exchange& exchange);
  const Listing* continued_by(const Message& message) const;

  Line line_;
  /// Text names a conversation by a label, so this is the one way from a message to its dialog.
  std::map<std::string, Listing> by_label_;
  std::uint64_t labels_ = 0;
  bool input_ended_ = false;
  std::atomic<std::size_t> conversations_ = 0;
  std::atomic<std::size_t> unanswered_labels_ = 0;
};

/// The `error` or `sorry` that tells a text client of a failure, in the form that TRIPS's facilitator uses.
Expression complaint(Performative performative, const Failure& failure, std::string_view sender,
                     const Expression* in_reply_to = nullptr);

}  // namespace aques

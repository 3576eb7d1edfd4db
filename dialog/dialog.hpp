#pragma once

#include <functional>

#include "dialog/protocol.hpp"
#include "dialog/worker.hpp"
#include "kqml/message.hpp"

namespace aques {

class DialogManager;
struct DialogRecord;

/// An agent that a dialog asked, or a dialog that it spawned. It is a plain id, to keep in the dialog's data.
enum class Child : std::uint64_t { none };

/// The name of the facilitator in every federation.
inline constexpr std::string_view facilitator_name = "facilitator";

/// What an action can do in its dialog. It is valid only during that action.
///
/// No send blocks or fails for lack of memory: it waits its turn, in order. Messages leave when the action returns.
/// A message to a partner that has ended is dropped. When the dialog ends, its open children get `cancel`, its
/// workers are stopped, and an initiator that never got an answer gets `sorry`.
class Dialog {
 public:
  Dialog(DialogManager& manager, DialogRecord& record) : manager_(manager), record_(record) {}
  Dialog(const Dialog&) = delete;
  Dialog& operator=(const Dialog&) = delete;
  ~Dialog() = default;

  /// Sends to the initiator.
  void send(Performative performative, const Content& content = {});
  /// Sends more to a child, such as `credit`.
  void send(Child child, Performative performative, const Content& content = {});

  /// Opens a conversation with an agent (`name` or `name@node`) under one of its protocols. Its replies take
  /// `from_child` rows. If it is missing, dies, or ends without a word, the reply is `sorry`.
  Child ask(std::string_view agent, std::string_view protocol, Performative performative, const Content& content = {});
  /// The same, leaving the agent to choose a protocol by the performative.
  Child ask(std::string_view agent, Performative performative, const Content& content = {}) {
    return ask(agent, {}, performative, content);
  }
  /// Sends one message that opens a dialog at the agent, and wants no reply, not even `sorry`.
  void notify(std::string_view agent, std::string_view protocol, Performative performative,
              const Content& content = {});

  /// Opens a child dialog in this agent, with its own table and data. It starts with `on_begin` after this action.
  /// This dialog is its initiator, so what it `send`s takes `from_child` rows here. It runs no action
  /// once this dialog has ended, and this dialog's data outlive its data and its workers.
  template <class Agent, class Data, std::size_t Rows>
  Child spawn(const ProtocolTable<Agent, Data, Rows>& table, std::type_identity_t<Data> data = {}) {
    return open(table, make_dialog_data(std::move(data)), true);
  }
  /// Opens a dialog in this agent that has no initiator and outlives this one. It starts with `on_begin`.
  template <class Agent, class Data, std::size_t Rows>
  void issue(const ProtocolTable<Agent, Data, Rows>& table, std::type_identity_t<Data> data = {}) {
    open(table, make_dialog_data(std::move(data)), false);
  }

  /// For brokers: sends a message to an agent in the initiator's name, so an outsider reaches no more than it could
  /// by itself. With `wants_reply` it is like `ask`, and without like `notify`.
  Child pass_on(std::string_view agent, const Message& message, bool wants_reply = true);
  /// For brokers: has the initiator put a question to these agents instead, and says no more to it. Their replies
  /// reach it as those of the child that it had opened.
  void redirect(const Message& question, std::span<const std::string> agents);

  /// Sends a child `cancel`, and hears no more from it. A spawned child ends at once, without taking a row.
  void cancel(Child child);
  /// The child that sent the message now being handled, or `Child::none`.
  Child child() const;
  /// How many children may still send. One whose last message is being handled may not.
  std::size_t open_children() const;

  /// Runs long or blocking work on a pooled thread. What it throws comes back as `from_self(sorry)`. The agent and
  /// the dialog's data live until it returns, even if the dialog ends first.
  Job work(std::move_only_function<void(Worker&)> task);
  /// A way for any thread or dialog to `post` to this one later. Its stop token never fires.
  Worker self() const;
  /// Sends this dialog a message after a delay, unless it has ended. It takes a `from_self` row.
  void after(Clock::duration delay, Performative performative, const Content& content = {});
  /// Replaces the new state's timeout until the next row is taken. Zero means none.
  void set_timeout(Clock::duration limit);

  /// Chooses among the row's new states. `finish` is always allowed.
  void go(const State& state);
  /// Ends the dialog when the action returns, with `sorry` to the initiator. Throwing does the same.
  void fail(const Failure& failure);

  /// On whose behalf the dialog runs: that of its opening message, or of its parent. All that it sends carries this.
  const Principal& principal() const;
  /// Changes the principal from now on, as when a client has logged in.
  void act_for(Principal principal);
  /// From now on, links compress what this dialog sends however fast they are. That holds too for the dialogs that it
  /// then opens, at any agent or node, and so for their replies.
  void prefer_fewest_bytes();
  /// The initiator's address, or empty if that is no agent.
  std::string_view initiator() const;
  /// This agent's name.
  std::string_view agent() const;
  /// The time, which a test fixture controls.
  Clock::time_point now() const;
  /// How many bytes this agent has sent to another that still wait for it to make room.
  std::size_t backlog_bytes(std::string_view agent) const;
  /// The same for a child's agent, or the most for any if it was redirected.
  std::size_t backlog_bytes(Child child) const;
  /// Whether the initiator is a peer's agent or a text client.
  bool from_outside() const;

 private:
  Child open(const Protocol& protocol, DialogData data, bool as_child);

  DialogManager& manager_;
  DialogRecord& record_;
};

}  // namespace aques

#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "dialog/notice.hpp"
#include "dialog/records.hpp"

namespace aques {

/// The name of a protocol that takes opening messages whatever protocol they ask for.
inline constexpr std::string_view any_protocol = "*";

/// The paper's dialog manager: one agent's protocols and open dialogs. One thread uses it.
class DialogManager {
 public:
  DialogManager(std::string name, Host& host, std::shared_ptr<Mailbox> mailbox);

  /// Serves an object's protocols, and issues those that begin by themselves.
  void serve(std::shared_ptr<void> object, const std::type_info& type, std::span<const Protocol> protocols,
             Exports exports);
  /// Opens a dialog for a thread. It begins at the next `settle`.
  DialogId issue(const Protocol& protocol, DialogData data, Principal principal, std::shared_ptr<Listener> listener);
  /// Advances or opens the dialog that a message belongs to.
  void answer(const Message& message);
  /// Advances a dialog by a message from its thread, its worker or another dialog of this agent.
  void answer(DialogId id, Origin origin, const Message& message);
  /// Says that a dialog's thread has stopped listening.
  void detach(DialogId id);
  /// Delivers what this agent's dialogs have sent each other so far. Returns whether there was any.
  bool settle();
  bool settled() const { return local_.empty(); }

  /// When the next timer is due, or the end of time.
  Clock::time_point next_timer() const { return timers_.empty() ? Clock::time_point::max() : timers_.begin()->first; }
  /// Fires the timers that are due. Returns whether there were any.
  bool fire_timers();

  /// Ends every conversation with other agents, and fails all later ones: the federation is gone.
  void isolate(const std::string& reason);
  /// Ends every dialog, and refuses new ones.
  void stop();
  /// Whether it is stopped and its last worker has returned.
  bool stopped() const { return stopping_ && running_jobs_ == 0; }
  /// Lets go of the agent's objects.
  void release() { services_.clear(); }

  const std::string& name() const { return name_; }

 private:
  friend class Dialog;

  struct Service {
    std::shared_ptr<void> object;
    const std::type_info* type;
    std::vector<Protocol> protocols;
    Exports exports;
  };

  /// A message between this agent's own dialogs: for one dialog, or else found by its conversation.
  struct Local {
    Message message;
    DialogId dialog = DialogId::none;
  };

  /// What the running action has decided.
  struct Step {
    const Transition* row = nullptr;
    const State* target = nullptr;
    Child child = Child::none;
    std::optional<Clock::duration> timeout;
    std::optional<Failure> failure;
  };

  // Receiving, in manager.cpp.
  void open_dialog(const Message& message);
  void continue_dialog(const Message& message);
  void hear_child(const Message& message);
  void hear_notice(const Message& message);
  void redirect(const Message& message);
  void part_from(const Departure& departure);
  void advance(DialogRecord& dialog, Origin origin, const Message& message, ChildRecord* child = nullptr);
  void take_row(DialogRecord& dialog, const Transition& row, const Message& message, Child child);
  void handle_unexpected(DialogRecord& dialog, Origin origin, const Message& message, ChildRecord* child);
  void refuse(const Message& opening, Performative performative, const Failure& failure);
  void fail(DialogRecord& dialog, const Content& failure);
  void end(DialogRecord& dialog);
  void retire(DialogRecord& dialog);

  // Sending, in dialog.cpp.
  DialogRecord& begin(const Protocol& protocol, DialogData data, Principal principal, const DialogRecord* parent);
  Heading heading(const DialogRecord& dialog, Performative performative) const;
  Message own_message(const DialogRecord& dialog, Performative performative, const Content& content = {}) const;
  void send_up(DialogRecord& dialog, Performative performative, const Content& content, Flags flags = {});
  void send_down(ChildRecord& child, Performative performative, const Content& content, Flags flags = {});
  ChildRecord& ask(DialogRecord& dialog, std::string_view agent, std::string_view protocol, Performative performative,
                   const Content& content, bool proxy = false);
  static void speak_for_initiator(const DialogRecord& dialog, Heading& head);
  void cancel_child(ChildRecord& child);
  ChildRecord& open_child(DialogRecord& dialog);
  void close_child(ChildRecord& child);
  std::vector<ChildRecord*> conversations_of(const DialogRecord& dialog, Child child) const;
  void list(DialogRecord& dialog);
  void close_initiator(DialogRecord& dialog);
  std::shared_ptr<JobState> make_job(const DialogRecord& dialog) const;
  void finish_job(const std::shared_ptr<JobState>& job, const std::optional<Failure>& failure);

  std::string name_;
  Host& host_;
  std::shared_ptr<Mailbox> mailbox_;
  std::vector<Service> services_;
  RecordPool<DialogRecord, DialogId> dialogs_;
  RecordPool<ChildRecord, ConversationId> children_;
  boost::unordered_flat_map<std::uint64_t, DialogRecord*> by_initiator_;
  Timers timers_;
  std::deque<Local> local_;
  Step step_;
  std::size_t running_jobs_ = 0;
  std::optional<Failure> isolation_;
  bool stopping_ = false;
};

/// Finds the dialog that answers a conversation. An outsider's key includes its address, so it reaches only its own.
inline std::uint64_t initiator_key(ConversationId conversation, AgentId agent, bool outside, std::string_view address) {
  const std::uint64_t who = outside ? hash_word(address) : std::to_underlying(agent);
  return std::max<std::uint64_t>(std::to_underlying(conversation) ^ (who * 0x9e3779b97f4a7c15), 1);
}

}  // namespace aques

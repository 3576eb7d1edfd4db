#pragma once

#include <latch>

#include "dialog/manager.hpp"
#include "router/plug_in.hpp"
#include "router/scheduler.hpp"
#include "shm/endpoint.hpp"

namespace aques {

/// The paper's agent adapter: the loop between one agent's message buffer element and its dialog manager. Either a
/// thread of its own calls `run`, or the router calls `poll`.
class Adapter final : private Host {
 public:
  Adapter(std::string name, AgentId id, std::shared_ptr<Segment> segment, Placement placement, Scheduler& scheduler);

  /// Runs the agent until it has stopped.
  void run();
  /// Does what is due, with at most `limit` messages, and never waits. Returns whether anything was.
  bool poll(std::size_t limit = ring_capacity);
  /// Whether `poll` has more to do at once.
  bool ready() const;
  /// Whether messages wait for room.
  bool has_output() const { return endpoint_.has_output(); }
  /// When `poll` is due even if nothing comes.
  Clock::time_point deadline() const;
  /// For the thread that runs the agent: sends outside any dialog.
  void send(const Heading& heading, const Content& content) override;
  /// For the facilitator's thread: delivers what a stopped agent has left.
  void inherit(const Message& message) { endpoint_.inherit(message); }

  // Any thread may call these.
  const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }
  /// Makes the agent serve a plug-in's protocols.
  void plug_in(PlugIn plug_in, Exports exports);
  /// Fails the agent's conversations, now and later, because its node has gone.
  void isolate(const std::string& reason);
  /// Ends the agent's dialogs, waits for its workers, and destroys its objects.
  void stop();
  /// The two halves of `stop`, for a caller that must `poll` between them.
  void request_stop();
  bool stopped() const { return stopped_.try_wait(); }

 private:
  bool mark_last(std::string_view receiver, ConversationId conversation) override;
  void acted() override;
  std::size_t backlog_bytes(std::string_view receiver) const override { return endpoint_.backlog_bytes(receiver); }
  std::string_view shortest(std::string_view address) const override { return endpoint_.shortest(address); }
  void run(std::move_only_function<void()> task) override { scheduler_.run(std::move(task)); }
  bool has_threads() const override { return scheduler_.has_threads(); }
  Clock::time_point now() const override { return scheduler_.now(); }
  void report(std::string_view protocol, const Failure& failure) override;
  void answer_all(std::span<const BlockOffset> messages);
  void finish_stopping();

  Scheduler& scheduler_;
  const bool on_router_;
  Endpoint endpoint_;
  std::shared_ptr<Mailbox> mailbox_;
  DialogManager manager_;
  bool quick_ = false;
  std::size_t actions_per_call_ = 1;
  std::size_t actions_since_call_ = 0;
  bool isolated_ = false;
  std::optional<std::string> loss_;
  bool done_ = false;
  std::latch stopped_{1};
};

/// Drops what a stopped agent could not hand over, and says so in the log.
void give_up(Endpoint& endpoint, std::string_view agent);

}  // namespace aques

#pragma once

#include <bitset>

#include "router/adapter.hpp"

namespace aques {

/// What the router asks of the facilitator, on the router's thread.
class Directory {
 public:
  /// Who a message that names its receiver is for, or `none`.
  virtual AgentId resolve(const Message& message) = 0;
  /// Deals with a message that has no receiver.
  virtual void undeliverable(const Message& message) = 0;
  /// Takes over a message that a stopped agent could not get to its full receiver.
  virtual void inherit(const Message& message) = 0;
  /// Sees each message while the router is tracing.
  virtual void observe(const Message& message) = 0;

 protected:
  ~Directory() = default;
};

/// How the router serves one element.
struct Attachment {
  AgentId id = AgentId::none;
  std::string name;
  ProcessId process = ProcessId::node;
  /// The agent, if it runs on the router's thread.
  std::shared_ptr<Adapter> hosted;
  /// How to wake an agent that waits for sockets too.
  std::shared_ptr<const WakeEvent> event;
  /// It speaks for peers or text clients, so all that it sends is from outside.
  bool outside = false;
  /// It is the facilitator, which sends the messages that it has inherited under their senders' ids.
  bool heir = false;
};

/// An agent that must hear of another's departure, and the latest conversation that it had opened.
struct Acquaintance {
  AgentId id;
  std::string name;
  ConversationId latest;
};

/// The single router: it moves the offset of each message from its sender's ring to its receiver's. It never blocks
/// and never drops: what a full receiver cannot take is parked, and senders are told to wait for that receiver.
class Router {
 public:
  Router(std::shared_ptr<Segment> segment, Directory& directory);

  /// Has the router's thread run a command, before it routes any message sent after this call. For any thread.
  void post(TaskQueue<Router>::Task command) { commands_.post(std::move(command)); }

  /// Runs the commands that have come, for a caller that drives `step`.
  void run_commands() { commands_.run(*this); }
  /// Routes until `stop`.
  void run();
  void stop() { stopping_ = true; }
  /// Lets one hosted agent take one turn, in place of `run`. Returns whether any had something to do.
  bool step();
  /// The earliest time at which a hosted agent is due.
  Clock::time_point deadline() const;

  void attach(Attachment attachment);
  /// Routes what the agent had sent, frees what waits for it, and lists those that have talked with it.
  std::vector<Acquaintance> detach(AgentId id);
  /// Gives a hosted agent a turn soon.
  void schedule(std::size_t slot) { due_[slot / 64] |= std::uint64_t{1} << slot % 64; }
  /// Has senders wait for an agent as if it were full, or lets them go on.
  void hold_back(AgentId id, bool held);
  void set_tracing(bool tracing) { tracing_ = tracing; }
  /// How many elements have ever been used.
  std::size_t slots_used() const { return slots_used_; }

 private:
  struct Port : Attachment {
    Element* element = nullptr;
    /// Messages for it that are not in its ring yet.
    std::vector<BlockOffset> parked;
    std::size_t first_parked = 0;
    bool to_flush = false;
    bool held_back = false;
    /// Its entry among the congested, or -1.
    int congestion = -1;
    ConversationId latest_opened = ConversationId::none;
    std::bitset<max_agents> acquaintances;
  };

  bool pass();
  bool has_work() const;
  void wait();
  void serve(std::size_t slot);
  void drain(Port& port, std::size_t count);
  void route(Port& sender, BlockOffset offset);
  void mark_for_flush(Port& port);
  void flush();
  bool push_parked(Port& port);
  void set_congested(Port& port, bool congested);
  Port* find(AgentId id) const;

  std::shared_ptr<Segment> segment_;
  Signals& signals_;
  Directory& directory_;
  TaskQueue<Router> commands_;
  std::array<std::unique_ptr<Port>, max_agents> ports_;
  std::array<std::uint64_t, max_agents / 64> due_{};
  std::vector<Port*> to_flush_;
  std::size_t slots_used_ = 0;
  Clock::time_point earliest_ = Clock::time_point::max();
  Spinner spinner_;
  bool tracing_ = false;
  bool stopping_ = false;
};

}  // namespace aques

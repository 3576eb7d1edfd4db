#pragma once

#include <unordered_set>

#include "facilitator/dictionary.hpp"
#include "facilitator/monitor.hpp"
#include "router/router.hpp"

namespace aques {

class Matchmaker;

/// An agent's name and element, once it is admitted.
struct Seat {
  AgentId id = AgentId::none;
  std::string name;
};

/// The centre of a federation, in the node's process: the segment, the router, and the facilitator on its thread.
/// Any thread may call it, and none waits for the router.
class Hub final : private Directory {
 public:
  /// If the scheduler has no threads, the caller drives `router().step()`.
  explicit Hub(Scheduler& scheduler);
  ~Hub();

  /// Reserves a name and an element. Throws Failure if the name is malformed or taken, or no element is free.
  Seat reserve(std::string_view name, bool numbered);
  /// Makes the agent of a reserved seat reachable.
  void attach(Attachment attachment, DictionaryEntry entry);
  /// Takes a stopped agent out, and tells those that talked with it that it `has stopped`, `has died` or the like.
  void detach(const Seat& seat, std::string_view what_happened);
  /// Frees what a process held, once its agents are detached, and then calls `done`.
  void reclaim(ProcessId process, std::function<void()> done);

  /// Runs a task on the router's thread.
  void post(std::move_only_function<void(Dictionary&, Monitor&)> task);
  /// The same, waiting for it.
  void call(std::move_only_function<void(Dictionary&, Monitor&)> task);
  /// Has senders wait for an agent as if it were full, or lets them go on.
  void hold_back(std::string agent, bool held);
  /// Makes `agent@name` a local address.
  void name_node(const std::string& name);
  /// Stops an agent that runs on the router's thread.
  void stop_hosted(Adapter& agent);

  const std::shared_ptr<Segment>& segment() const { return segment_; }
  Adapter& facilitator() const { return *facilitator_; }
  Router& router() { return router_; }

 private:
  AgentId resolve(const Message& message) override;
  void undeliverable(const Message& message) override;
  void inherit(const Message& message) override;
  void observe(const Message& message) override { monitor_->observe(message); }
  void send_as_facilitator(const Heading& heading, const Content& content);

  std::mutex mutex_;
  std::unordered_set<std::uint64_t> names_;
  std::vector<AgentId> free_ids_;
  std::size_t slots_reserved_ = 0;
  std::size_t last_number_ = 0;

  std::shared_ptr<Segment> segment_;
  Dictionary dictionary_;
  Router router_;
  AgentId facilitator_id_ = AgentId::none;
  std::shared_ptr<Adapter> facilitator_;
  std::shared_ptr<Monitor> monitor_;
  std::shared_ptr<Matchmaker> matchmaker_;
  std::jthread thread_;
};

}  // namespace aques

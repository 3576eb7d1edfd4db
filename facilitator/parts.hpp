#pragma once

#include <list>

#include "facilitator/door.hpp"
#include "facilitator/federation.hpp"

namespace aques {

/// What a Federation consists of: a hub, in the node's process, or else a visit to one.
struct Federation::Parts {
  /// An agent of this process.
  struct Member {
    Seat seat;
    std::shared_ptr<Adapter> adapter;
    std::jthread thread;
  };

  explicit Parts(std::unique_ptr<Scheduler> scheduler = std::make_unique<WorkerPool>())
      : scheduler(std::move(scheduler)) {}
  ~Parts();

  AgentHandle add(std::string_view name, PlugIn plug_in, AgentOptions options);
  void stop(Member& member);
  /// The agent that speaks for ordinary threads. It is added on first use.
  AgentHandle client();

  std::unique_ptr<Scheduler> scheduler;
  std::unique_ptr<Hub> hub;
  std::unique_ptr<Door> door;
  std::unique_ptr<Visit> visit;

  std::mutex mutex;
  std::list<Member> members;
  bool lost = false;
  std::mutex client_mutex;
  AgentHandle client_handle;
};

}  // namespace aques

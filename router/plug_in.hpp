#pragma once

#include <memory>
#include <span>
#include <vector>

#include "dialog/protocol.hpp"
#include "kqml/principal.hpp"

namespace aques {

/// An agent as the runtime sees it: an object, and the tables whose actions are its members.
struct PlugIn {
  /// Serves `Agent::protocols`, or else `Agent::protocol`, or else nothing.
  template <class Agent>
  PlugIn(std::shared_ptr<Agent> agent) : object(std::move(agent)), type(&typeid(Agent*)) {
    if constexpr (requires { Agent::protocols; }) {
      protocols.assign(Agent::protocols.begin(), Agent::protocols.end());
    } else if constexpr (requires { Agent::protocol; }) {
      protocols.push_back(Agent::protocol);
    }
  }
  /// Serves the given tables: `PlugIn(parser, serves(parse_answering<Parser>))`.
  template <class Agent>
  PlugIn(std::shared_ptr<Agent> agent, std::span<const Protocol> tables)
      : object(std::move(agent)), type(&typeid(Agent*)), protocols(tables.begin(), tables.end()) {}

  std::shared_ptr<void> object;
  const std::type_info* type;
  std::vector<Protocol> protocols;
};

/// Where an agent's actions run. For a process of its own, add it to a federation from `Federation::join`.
enum class Placement : std::uint8_t {
  own_thread,
  /// Fastest, for actions that are short and never block. In a joined process it means `own_thread`.
  router_thread,
};

/// How an agent joins a federation.
struct AgentOptions {
  Placement placement = Placement::own_thread;
  /// To other outsiders, the agent does not exist. It can still ask them, and hear their replies.
  Exports exports;
  /// Appends a number that makes the name unique, as in `gui-7`.
  bool numbered = false;
  /// It stands for a client of the text port, so it reaches only what is exported to that port.
  bool text_client = false;
};

}  // namespace aques

#pragma once

#include "agents/gui/access/accounts.hpp"
#include "agents/gui/http/exchange.hpp"
#include "router/agent_handle.hpp"

namespace aques::http {

/// A request from someone who is logged in, and the agent that speaks for them.
struct Caller {
  const Request& request;
  const access::Login& login;
  const AgentHandle& gui;

  bool is_administrator() const { return login.principal == Principal::administrator(); }
  /// Fires when the server stops, or the user loses a right.
  std::stop_token stop() const { return request.stop.get_token(); }

  /// An agent's answer to a question that is put on the caller's behalf.
  Message ask(std::string_view agent, std::string_view protocol, Performative performative,
              const Content& content = {}) const {
    const Conversation conversation = gui.ask(agent, protocol, performative, content, login.principal);
    const std::stop_callback cancel_on_stop(stop(), [&] { conversation.cancel(); });
    return conversation.answer();
  }
};

}  // namespace aques::http

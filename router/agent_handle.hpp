#pragma once

#include <memory>
#include <string>

#include "dialog/protocol.hpp"
#include "router/conversation.hpp"

namespace aques {

class Mailbox;

/// A running agent, for use from any thread. Dropping it does not stop the agent.
class AgentHandle {
 public:
  AgentHandle() = default;
  AgentHandle(std::string name, std::shared_ptr<Mailbox> mailbox)
      : name_(std::move(name)), mailbox_(std::move(mailbox)) {}

  const std::string& name() const { return name_; }

  /// Opens a dialog in the agent, which starts with `on_begin`. The caller is its initiator.
  template <class Agent, class Data, std::size_t Rows>
  [[nodiscard]] Conversation issue(const ProtocolTable<Agent, Data, Rows>& table, std::type_identity_t<Data> data = {},
                                   Principal principal = {}) const {
    return open(table, make_dialog_data(std::move(data)), std::move(principal));
  }

  /// Asks another agent in this one's name, and relays both ways between it and the caller.
  [[nodiscard]] Conversation ask(std::string_view agent, std::string_view protocol, Performative performative,
                                 const Content& content = {}, Principal principal = {}) const;

 private:
  Conversation open(const Protocol& protocol, DialogData data, Principal principal) const;

  std::string name_;
  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace aques

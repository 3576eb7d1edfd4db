#pragma once

#include <memory>
#include <string>

#include "agents/gui/access/accounts.hpp"
#include "agents/gui/access/listening.hpp"
#include "facilitator/federation.hpp"

namespace aques::http {

/// The gui agent's HTTP face: the console's page, its JSON API, the health check and the metrics.
class Console {
 public:
  /// Starts to listen. Throws Failure if it cannot.
  Console(Federation& federation, const AgentHandle& gui, const access::Accounts& accounts,
          const access::Listening& place);
  ~Console();

  /// A link that logs the administrator in, once.
  std::string administrator_link();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aques::http

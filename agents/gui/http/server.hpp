#pragma once

#include <memory>
#include <vector>

#include "agents/gui/access/listening.hpp"
#include "agents/gui/http/exchange.hpp"

namespace aques::http {

/// Answers HTTP by `routes`, and only over TLS where the place has a certificate. Dropping it breaks off its
/// requests, and waits for them.
class Server {
 public:
  /// Throws Failure if it cannot listen there.
  Server(const access::Listening& place, const std::vector<Route>& routes);
  ~Server();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace aques::http

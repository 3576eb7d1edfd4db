#pragma once
// The gui agent's PostgreSQL face.

#include <chrono>
#include <filesystem>
#include <memory>

#include "agents/gui/access/accounts.hpp"
#include "agents/gui/access/listening.hpp"
#include "router/agent_handle.hpp"
#include "sql/engine.hpp"

namespace aques::wire {

struct ServerOptions {
  access::Listening place;
  unsigned max_clients = 0;
  std::chrono::seconds idle_timeout{};
  std::filesystem::path spool_folder;  ///< For the rows of cursors that wait.
};

/// Serves each connection on a thread of its own. Dropping it ends them all.
class Server {
 public:
  /// Throws Failure if it cannot listen.
  Server(AgentHandle gui, const sql::Engine& engine, const access::Accounts& accounts, const ServerOptions& options);
  ~Server();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace aques::wire

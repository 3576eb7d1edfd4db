#pragma once
// A connection's first messages: TLS, the user's name, and the proof of the password.

#include <map>
#include <string>
#include <variant>

#include "agents/gui/access/accounts.hpp"
#include "agents/gui/wire/channel.hpp"

namespace aques::wire {

/// What a second connection quotes to cancel a session's query.
struct CancelKey {
  int32_t process_id = 0;
  std::string secret;
};

/// A client that has logged in.
struct Visitor {
  access::Login login;
  std::string database;
  std::map<std::string, std::string> variables;  ///< Those that it asked for.
};

/// Who may come in, and how.
struct Entrance {
  const access::Accounts& accounts;
  std::optional<Tls> tls;
  bool requires_tls = false;
};

/// Learns what a new connection is for. Throws Fatal if it is refused.
std::variant<Visitor, CancelKey> greet(Channel& channel, const Entrance& entrance, Deadline deadline);

}  // namespace aques::wire

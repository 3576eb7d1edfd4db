#pragma once

#include "agents/gui/access/accounts.hpp"
#include "agents/gui/http/exchange.hpp"
#include "agents/gui/http/limits.hpp"
#include "agents/gui/http/tokens.hpp"

namespace aques::http {

/// Who is logged in. A session is a token that the page sends in a header. A cookie would also go to every other
/// port of the host, and would let other sites' pages act as the user.
class Logins {
 public:
  explicit Logins(const access::Accounts& accounts) : accounts_(accounts) {}

  /// The secret of a link that logs the administrator in, once. It replaces the one before.
  std::string issue_link() {
    return links_.issue("", {.user = "administrator", .principal = Principal::administrator()});
  }

  Response log_in(const Request& request);
  Response log_out(const Request& request);
  /// Who sent the request, by a session's token or a password. Throws a Refusal if that is nobody.
  access::Login identify(const Request& request);

 private:
  access::Login check_password(const Request& request, const std::string& user, const std::string& password);

  const access::Accounts& accounts_;
  Tokens<access::Login> links_{session_time, 1};
  Tokens<access::Login> sessions_{session_time, max_sessions_of_user};
};

}  // namespace aques::http

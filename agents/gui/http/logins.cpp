#include "agents/gui/http/logins.hpp"

#include <nlohmann/json.hpp>

#include "kqml/performative.hpp"

namespace aques::http {
namespace {

/// What follows `scheme` in the Authorization header, or empty.
std::string credentials(const Request& request, std::string_view scheme) {
  const size_t space = request.authorization.find(' ');
  const bool matches = space != std::string::npos && same_word(request.authorization.substr(0, space), scheme);
  return matches ? request.authorization.substr(space + 1) : "";
}

}  // namespace

Response Logins::log_in(const Request& request) {
  const auto body = request.json(max_login_bytes);
  const auto login = body.contains("link")
                         ? links_.spend(text_field(body, "link"))
                         : check_password(request, text_field(body, "user"), text_field(body, "password"));
  if (!login) {
    throw Refusal(Status::unauthorized, "that link has been used, or has expired",
                  "`aques serve` prints a new one each time it starts");
  }
  return json_response({{"token", sessions_.issue(login->user, *login)}});
}

Response Logins::log_out(const Request& request) {
  sessions_.spend(credentials(request, "Bearer"));
  return json_response(nlohmann::json::object());
}

access::Login Logins::identify(const Request& request) {
  const std::string pair = access::from_base64(credentials(request, "Basic")).value_or("");
  if (const size_t colon = pair.find(':'); colon != std::string::npos) {
    return check_password(request, pair.substr(0, colon), pair.substr(colon + 1));
  }
  const auto login = sessions_.use(credentials(request, "Bearer"));
  if (login && !login->revoked.stop_requested()) return *login;
  throw Refusal(Status::unauthorized, "you are not logged in", "send a session's token, or a user's name and password");
}

access::Login Logins::check_password(const Request& request, const std::string& user, const std::string& password) {
  std::optional<access::Login> login;
  const auto watch = [&] {
    if (request.stop.stop_requested()) throw Failure("the node is stopping");
  };
  accounts_.guesses().check(
      request.address, [&] { return (login = accounts_.log_in(user, password)).has_value(); }, watch);
  if (!login) throw Refusal(Status::unauthorized, "the user's name or the password is wrong");
  return *login;
}

}  // namespace aques::http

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
                         : check_password(request.address, text_field(body, "user"), text_field(body, "password"));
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
    return check_password(request.address, pair.substr(0, colon), pair.substr(colon + 1));
  }
  const auto login = sessions_.use(credentials(request, "Bearer"));
  if (login && !login->revoked.stop_requested()) return *login;
  throw Refusal(Status::unauthorized, "you are not logged in", "send a session's token, or a user's name and password");
}

access::Login Logins::check_password(const std::string& address, const std::string& user, const std::string& password) {
  // One check at a time: guesses cannot race past the count, nor take more than one core.
  const std::scoped_lock lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); now > minute_end_) {
    misses_.clear();
    minute_end_ = now + std::chrono::minutes(1);
  }
  Misses& misses = misses_[address];
  const std::string name = access::sha256(user);
  if (misses.all >= max_misses_of_address || misses.by_name[name] >= max_misses_of_name) {
    throw Refusal(Status::too_many, "there were too many wrong passwords", "try again in a minute");
  }
  if (auto login = accounts_.log_in(user, password)) return *login;
  ++misses.all;
  ++misses.by_name[name];
  throw Refusal(Status::unauthorized, "the user's name or the password is wrong");
}

}  // namespace aques::http

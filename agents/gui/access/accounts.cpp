#include "agents/gui/access/accounts.hpp"

#include <algorithm>

#include "agents/gui/access/secrets.hpp"

namespace aques::access {
namespace {

/// Whether sessions that were opened as `before` may go on as `after`.
bool continues(const User& before, const User& after) {
  const auto is_kept = [&](const std::string& grant) { return std::ranges::contains(after.grants, grant); };
  return before.verifier == after.verifier && before.administrator == after.administrator &&
         std::ranges::all_of(before.grants, is_kept);
}

}  // namespace

void Accounts::set_users(const std::vector<User>& users) {
  std::map<std::string, Account> others;
  {
    const std::scoped_lock lock(mutex_);
    others.swap(accounts_);
    for (const User& user : users) {
      Account& account = accounts_[user.name];
      account.user = user;
      if (const auto old = others.find(user.name); old != others.end() && continues(old->second.user, user)) {
        account.sessions = old->second.sessions;
        others.erase(old);
      }
    }
  }
  for (auto& [name, account] : others) account.sessions.request_stop();
}

Accounts::Claim Accounts::claim(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = accounts_.find(name);
  const auto verifier = found == accounts_.end() ? std::nullopt : Verifier::parse(found->second.user.verifier);
  if (!verifier) {
    const std::string made_up = hmac_sha256(secret_, "salt of " + name);
    return {{.salt = made_up.substr(0, scram_salt_bytes), .stored_key = random_bytes(made_up.size())}, std::nullopt};
  }
  const auto& [user, sessions] = found->second;
  const Principal principal = user.administrator ? Principal::administrator() : Principal::user(name);
  return {*verifier, Login{name, principal, sessions.get_token()}};
}

std::optional<Login> Accounts::log_in(const std::string& name, std::string_view password) const {
  const auto [verifier, login] = claim(name);
  return verifier.accepts(password) ? login : std::nullopt;
}

}  // namespace aques::access

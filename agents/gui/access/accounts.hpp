#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agents/gui/access/guesses.hpp"
#include "agents/gui/access/scram.hpp"
#include "kqml/principal.hpp"

namespace aques::access {

/// Someone who may log in.
struct User {
  std::string name;
  std::string verifier;             ///< As `Verifier::text` writes it.
  std::vector<std::string> grants;  ///< The sources that the user may read, here or at peers.
  bool administrator = false;       ///< Acts as the node's administrator, and so needs no grants.
};

/// A user who has proved a password.
struct Login {
  std::string user;
  Principal principal;  ///< On whose behalf the session's queries are sent.
  /// Fires when the user is removed, gets another password, or loses a right. The session must then end.
  std::stop_token revoked;
};

/// The users of a running node. Any thread may call it.
class Accounts {
 public:
  /// `secret` makes up a steady salt for each name that is no user's, so that no answer tells who exists.
  explicit Accounts(std::string secret) : secret_(std::move(secret)) {}

  /// The users are now these.
  void set_users(const std::vector<User>& users);

  /// What a password is checked against, and the login that it earns. No password suits a name that is no user's.
  struct Claim {
    Verifier verifier;
    std::optional<Login> login;
  };
  Claim claim(const std::string& name) const;

  /// Nothing, after the same work, if the name or the password is wrong.
  std::optional<Login> log_in(const std::string& name, std::string_view password) const;

  /// Every check of a password goes through it, whichever face it came to.
  Guesses& guesses() const { return guesses_; }

 private:
  struct Account {
    User user;
    std::stop_source sessions;
  };

  std::string secret_;
  mutable Guesses guesses_;
  mutable std::mutex mutex_;
  std::map<std::string, Account> accounts_;
};

}  // namespace aques::access

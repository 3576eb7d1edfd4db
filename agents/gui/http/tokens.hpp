#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "agents/gui/access/secrets.hpp"

namespace aques::http {

/// A secret that is safe in a URL.
std::string new_token();

/// Secrets that each stand for a value until they expire. Any thread may call it.
template <class Value>
class Tokens {
 public:
  /// When an owner has `max_of_owner`, a further one replaces the one that would expire first.
  Tokens(std::chrono::seconds lifetime, size_t max_of_owner) : lifetime_(lifetime), max_of_owner_(max_of_owner) {}

  std::string issue(const std::string& owner, Value value) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& each) { return each.second.expires < Clock::now(); });
    std::vector<typename Entries::iterator> owned;
    for (auto each = entries_.begin(); each != entries_.end(); ++each) {
      if (each->second.owner == owner) owned.push_back(each);
    }
    if (owned.size() >= max_of_owner_)
      entries_.erase(std::ranges::min(owned, {}, [](auto each) { return each->second.expires; }));
    std::string token = new_token();
    entries_.emplace(access::sha256(token), Entry{owner, std::move(value), Clock::now() + lifetime_});
    return token;
  }

  /// Its value, if it is good. Its lifetime starts again.
  std::optional<Value> use(std::string_view token) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(access::sha256(token));
    if (found == entries_.end() || found->second.expires < Clock::now()) return std::nullopt;
    found->second.expires = Clock::now() + lifetime_;
    return found->second.value;
  }

  /// Its value, if it is good. It is never good again.
  std::optional<Value> spend(std::string_view token) {
    const std::scoped_lock lock(mutex_);
    auto taken = entries_.extract(access::sha256(token));
    if (!taken || taken.mapped().expires < Clock::now()) return std::nullopt;
    return std::move(taken.mapped().value);
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    std::string owner;
    Value value;
    Clock::time_point expires;
  };
  using Entries = std::map<std::string, Entry>;  // By hash, so that a search's time tells nothing of a secret.

  std::chrono::seconds lifetime_;
  size_t max_of_owner_;
  std::mutex mutex_;
  Entries entries_;
};

}  // namespace aques::http

#pragma once

#include <map>

#include "agents/keeper/result.hpp"

namespace aques::agents::keeping {

/// All the results in a node's folder: whose they are, how long they stay, and how much room they take.
class Shelf {
 public:
  /// Takes up the results that `folder` holds.
  Shelf(std::filesystem::path folder, protocols::KeeperSettings settings);

  /// Also removes the results of peers that may no longer keep any, and of users who are gone or have lost a grant.
  void configure(protocols::KeeperSettings settings);
  /// Whether `principal` may have results here.
  bool serves(const Principal& principal) const;

  /// Starts a result, which `writer`'s dialog fills.
  std::shared_ptr<Result> add(const Principal& owner, const std::string& sql, Worker writer);
  /// Throws the same Failure for another owner's result as for one that does not exist.
  std::shared_ptr<Result> find(const Principal& owner, const std::string& id) const;
  protocols::KeptResult describe(const Result& result) const { return result.describe(lifetime_ms()); }
  /// The owner's results, newest first.
  std::vector<protocols::KeptResult> list(const Principal& owner) const;
  void remove(const Principal& owner, const std::string& id);
  /// Stops the queries, and removes the results, that have outlived their time.
  void expire();

 private:
  void load(const std::filesystem::path& file);
  bool may_stay(const Result::Label& label) const;
  int64_t lifetime_ms() const;

  std::filesystem::path folder_;
  protocols::KeeperSettings settings_;
  Quota quota_;
  std::map<std::string, std::shared_ptr<Result>> results_;
};

}  // namespace aques::agents::keeping

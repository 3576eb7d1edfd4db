#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocols/catalog.hpp"

namespace aques::agents {

/// A source that this node has, or can reach.
struct Holding {
  /// One peer's offer of it.
  struct Way {
    std::string peer;
    protocols::Offer offer;
  };

  std::string address;  ///< Its full name here: `source`, or `source@owner`.
  std::string source;
  std::string owner;  ///< Empty for this node.
  std::string alias;  ///< Its short name. That of a node's own tables is the node's.
  std::string kind;
  sql::Audience audience;
  uint64_t edition = 0;
  std::vector<Way> ways;                       ///< The best first. Empty for one of this node's.
  std::optional<protocols::SourceAccess> own;  ///< For one of this node's.

  bool is_lost() const { return !ways.empty() && ways[0].offer.is_lost; }
  bool is_called(const std::string& name) const;
};

/// Which sources there are, how each is reached, and who may read it. It sends nothing.
///
/// A route is a path of nodes, known by their keys. A node ignores paths that it is on, so no route loops, and passes
/// on only the best of the others.
class Routes {
 public:
  /// The most sources that one peer may offer.
  static constexpr size_t max_offers = 10'000;

  void configure(protocols::Configure settings);
  /// Throws Failure, and changes nothing, if they are malformed.
  void hear(const std::string& peer, protocols::Offers offers);
  /// Its sources stay known as lost, so that an error can name them and none is mistaken for another.
  void lose(const std::string& peer);
  /// Has peers forget what they know of this node's own tables.
  void renew_store();

  protocols::Offers offers_for(const std::string& peer) const;

  /// By address.
  const std::map<std::string, Holding>& holdings() const { return holdings_; }
  const Holding* find(const std::string& address) const;
  /// The sources that `principal` may read.
  std::vector<const Holding*> visible_to(const Principal& principal) const;
  /// Whether it may also read this table of such a source.
  bool admits(const Principal& principal, const Holding& holding, const sql::TableName& table) const;
  /// The shortest name that tells `holding` apart from the others of `all`.
  static const std::string& short_name(const Holding& holding, const std::vector<const Holding*>& all);

  /// Who may see a table of `holding`: the nodes that its rows may reach or, if `directly`, be sent to from here.
  sql::Audience audience_of(const Holding& holding, const sql::TableName& table, bool directly) const;
  /// `audience` as the names of peers.
  sql::Audience in_names(const sql::Audience& audience) const;
  /// Empty if it is no peer.
  std::string key_of(const std::string& peer) const;
  const protocols::Configure& settings() const { return settings_; }
  std::vector<std::string> lenders() const;
  /// The peers that have not told their offers since their links came up.
  std::vector<std::string> silent_peers() const;

 private:
  struct Heard {
    protocols::Offers offers;
    bool is_lost = false;
  };
  void rebuild();
  std::map<std::string, std::string> name_owners() const;
  bool admits(const Principal& principal, const Holding& holding) const;

  protocols::Configure settings_;
  uint64_t store_changes_ = 0;
  std::map<std::string, Heard> heard_;  // By peer.
  std::map<std::string, Holding> holdings_;
};

}  // namespace aques::agents

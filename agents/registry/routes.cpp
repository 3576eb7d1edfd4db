#include "agents/registry/routes.hpp"

#include <algorithm>
#include <ranges>

namespace aques::agents {
namespace {

using namespace protocols;
using sql::same_name;

constexpr size_t max_word_bytes = 128;
constexpr size_t shown_key_digits = 6;

bool is_word(const std::string& text, std::string_view punctuation = "_-") {
  return !text.empty() && text.size() <= max_word_bytes &&
         std::ranges::all_of(text, [&](unsigned char c) { return std::isalnum(c) || punctuation.contains(char(c)); });
}

bool is_sound(const Offer& offer) {
  return is_word(offer.source) && is_word(offer.address, "_-@") && is_word(offer.kind) && !offer.path.empty() &&
         std::ranges::all_of(offer.path, [](const Hop& hop) { return is_word(hop.name) && is_word(hop.key); });
}

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::any_of(names, [&](const std::string& listed) { return same_name(listed, name); });
}

bool is_shared_with(const sources::Sharing& sharing, const std::string& peer) {
  return sharing.shared && (sharing.peers.empty() || lists(sharing.peers, peer));
}

bool is_shared(const sources::Sharing& sharing, const sql::TableName& name) {
  return sharing.shared &&
         (sharing.tables.empty() || std::ranges::contains(sharing.tables, sources::shared_name(name)));
}

}  // namespace

bool Holding::is_called(const std::string& name) const { return same_name(name, address) || same_name(name, alias); }

void Routes::configure(Configure settings) {
  std::erase_if(heard_, [&](const auto& entry) {
    return !std::ranges::contains(settings.peers, Hop{entry.first, key_of(entry.first)});
  });
  settings_ = std::move(settings);
  rebuild();
}

void Routes::hear(const std::string& peer, Offers offers) {
  if (offers.sources.size() > max_offers || !std::ranges::all_of(offers.sources, is_sound)) {
    throw Failure("peer \"" + peer + "\" sent a malformed list of its sources");
  }
  for (Offer& offer : offers.sources) offer.path[0] = {peer, key_of(peer)};  // Whatever it claims to be.
  std::erase_if(offers.sources, [&](const Offer& offer) {
    return offer.path.size() > max_hops || std::ranges::contains(offer.path, settings_.self.key, &Hop::key);
  });
  heard_[peer] = {std::move(offers)};
  rebuild();
}

void Routes::lose(const std::string& peer) {
  const auto found = heard_.find(peer);
  if (found == heard_.end() || std::exchange(found->second.is_lost, true)) return;
  for (Offer& offer : found->second.offers.sources) offer.is_lost = true;
  rebuild();
}

void Routes::renew_store() {
  ++store_changes_;
  rebuild();
}

/// A peer has the name that its operator here gave it. A farther node has its own, with its key if that is taken.
std::map<std::string, std::string> Routes::name_owners() const {
  std::map<std::string, std::string> names{{settings_.self.key, settings_.self.name}};
  for (const Hop& peer : settings_.peers) names[peer.key] = peer.name;
  std::map<std::string, std::string> claims = names;
  for (const Heard& heard : heard_ | std::views::values) {
    for (const Offer& offer : heard.offers.sources) claims.emplace(offer.path.back().key, offer.path.back().name);
  }
  std::map<uint64_t, size_t> claimants;
  for (const auto& name : claims | std::views::values) ++claimants[hash_word(name)];
  for (const auto& [key, name] : claims) {
    names.emplace(key, claimants[hash_word(name)] == 1 ? name : name + "-" + key.substr(0, shown_key_digits));
  }
  return names;
}

void Routes::rebuild() {
  holdings_.clear();
  for (const SourceAccess& own : settings_.sources) {
    const bool is_store = own.name == sql::store_source;
    Holding holding{own.name,
                    own.name,
                    "",
                    is_store ? settings_.self.name : own.name,
                    own.kind,
                    {own.sharing.onward},
                    own.edition + (is_store ? store_changes_ : 0),
                    {},
                    own};
    for (const Hop& peer : settings_.peers) {
      if (is_shared_with(own.sharing, peer.name)) holding.audience.nodes.push_back(peer.key);
    }
    holding.audience.nodes.push_back(settings_.self.key);
    holdings_[own.name] = std::move(holding);
  }
  const auto owners = name_owners();
  for (const auto& [peer, heard] : heard_) {
    for (const Offer& offer : heard.offers.sources) {
      const std::string& owner = owners.at(offer.path.back().key);
      const std::string address = offer.source + "@" + owner;
      const Holding fresh{address, offer.source, owner, offer.source == sql::store_source ? owner : offer.source,
                          offer.kind};
      auto& ways = holdings_.try_emplace(address, fresh).first->second.ways;
      if (ways.empty() || ways[0].offer.path.back().key == offer.path.back().key) ways.push_back({peer, offer});
    }
  }
  for (Holding& holding : holdings_ | std::views::values) {
    if (holding.own) continue;
    // Who may have it is said by the teller nearest its owner, even while that link is down.
    std::ranges::stable_sort(holding.ways, {}, [](const Holding::Way& way) { return way.offer.path.size(); });
    holding.audience = holding.ways[0].offer.audience;
    const std::string nearest = holding.ways[0].peer;
    std::erase_if(holding.ways,
                  [&](const auto& way) { return way.peer != nearest && !holding.audience.admits(key_of(way.peer)); });
    std::ranges::stable_sort(holding.ways, {}, [](const Holding::Way& way) { return way.offer.is_lost; });
    holding.audience.narrow_to(holding.ways[0].offer.audience);
    holding.edition = holding.ways[0].offer.edition;
  }
}

Offers Routes::offers_for(const std::string& peer) const {
  Offers offers{.lends = settings_.lends};
  for (const Holding* holding : visible_to(Principal::peer(peer))) {
    Offer offer{holding->source,   holding->address, holding->kind,     {settings_.self},
                holding->audience, holding->edition, holding->is_lost()};
    if (offer.audience.everyone) offer.audience.nodes.clear();
    if (!holding->own) std::ranges::copy(holding->ways[0].offer.path, std::back_inserter(offer.path));
    if (!std::ranges::contains(offer.path, key_of(peer), &Hop::key)) offers.sources.push_back(std::move(offer));
  }
  offers.digest = std::hash<std::string>()(nlohmann::json(offers).dump()) | 1;  // Never 0, which a new asker has.
  return offers;
}

const Holding* Routes::find(const std::string& address) const {
  const auto found = holdings_.find(address);
  return found == holdings_.end() ? nullptr : &found->second;
}

bool Routes::admits(const Principal& principal, const Holding& holding) const {
  switch (principal.kind) {
    case Principal::Kind::administrator: return true;
    case Principal::Kind::text_port: return holding.own && holding.own->text_port;
    case Principal::Kind::peer: {
      const std::string key = key_of(principal.name);
      return !key.empty() &&
             (holding.own ? is_shared_with(holding.own->sharing, principal.name) : holding.audience.admits(key));
    }
    case Principal::Kind::user: break;
  }
  const auto grants = settings_.grants.find(principal.name);
  if (grants == settings_.grants.end()) return false;
  // A short name grants a peer's source only while no other has it, or a peer could widen a grant.
  const auto is_namesake = [&](const auto& entry) {
    return &entry.second != &holding && entry.second.is_called(holding.alias);
  };
  return lists(grants->second, holding.address) ||
         (lists(grants->second, holding.alias) && std::ranges::none_of(holdings_, is_namesake));
}

bool Routes::admits(const Principal& principal, const Holding& holding, const sql::TableName& table) const {
  return admits(principal, holding) &&
         (principal.kind != Principal::Kind::peer || !holding.own || is_shared(holding.own->sharing, table));
}

std::vector<const Holding*> Routes::visible_to(const Principal& principal) const {
  std::vector<const Holding*> visible;
  for (const Holding& holding : holdings_ | std::views::values) {
    if (admits(principal, holding)) visible.push_back(&holding);
  }
  return visible;
}

const std::string& Routes::short_name(const Holding& holding, const std::vector<const Holding*>& all) {
  const auto is_namesake = [&](const Holding* other) { return other != &holding && other->is_called(holding.alias); };
  return holding.own || std::ranges::any_of(all, is_namesake) ? holding.address : holding.alias;
}

sql::Audience Routes::audience_of(const Holding& holding, const sql::TableName& table, bool directly) const {
  if (!holding.own) return holding.audience;
  const sources::Sharing& sharing = holding.own->sharing;
  if (!is_shared(sharing, table)) return {};
  return {holding.audience.everyone && (!directly || sharing.peers.empty()), holding.audience.nodes};
}

sql::Audience Routes::in_names(const sql::Audience& audience) const {
  sql::Audience named{audience.everyone};
  for (const Hop& peer : settings_.peers) {
    if (!audience.everyone && audience.admits(peer.key)) named.nodes.push_back(peer.name);
  }
  return named;
}

std::string Routes::key_of(const std::string& peer) const {
  const auto found = std::ranges::find_if(settings_.peers, [&](const Hop& hop) { return same_name(hop.name, peer); });
  return found == settings_.peers.end() ? "" : found->key;
}

std::vector<std::string> Routes::lenders() const {
  std::vector<std::string> names;
  for (const auto& [peer, heard] : heard_) {
    if (heard.offers.lends && !heard.is_lost) names.push_back(peer);
  }
  return names;
}

std::vector<std::string> Routes::silent_peers() const {
  std::vector<std::string> names;
  for (const Hop& peer : settings_.peers) {
    if (!heard_.contains(peer.name) || heard_.at(peer.name).is_lost) names.push_back(peer.name);
  }
  return names;
}

}  // namespace aques::agents

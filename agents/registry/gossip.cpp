// The catalog spreads from peer to peer as offers of sources. Their tables are asked for along the routes.
#include <spdlog/spdlog.h>

#include <ranges>

#include "agents/registry/actions.hpp"
#include "agents/registry/recollection.hpp"
#include "facilitator/status.hpp"
#include "sql/output/whole_file.hpp"

namespace aques::agents {

using namespace protocols;

namespace {

void require_administrator(const Dialog& dialog) {
  if (dialog.principal().kind != Principal::Kind::administrator) throw Failure("only the administrator changes a node");
}

}  // namespace

void Registry::configure(Dialog& dialog, const Message& message) {
  require_administrator(dialog);
  routes_.configure(message.content<Configure>());
  if (std::exchange(configured_at_, dialog.now()) == Clock::time_point()) recollect(file_, routes_, lists_);
  std::erase_if(followers_, [&](const auto& entry) {
    const auto& [peer, follower] = entry;
    const bool stays = std::ranges::contains(routes_.settings().peers, peer, &Hop::name);
    if (follower) follower->post(stays ? ready : discard);
    return follower && !stays;
  });
  for (const Hop& peer : routes_.settings().peers) {
    if (followers_.try_emplace(peer.name).second) dialog.issue(peer_following<Registry>, {peer.name});
  }
  spread(dialog);
  dialog.send(tell);
}

void Registry::forget_store(Dialog& dialog, const Message& message) {
  require_administrator(dialog);
  std::erase_if(tables_, [](const auto& entry) { return entry.first.source == sql::store_source; });
  if (message.content<bool>()) {
    routes_.renew_store();
    spread(dialog);
  }
  dialog.send(tell);
}

/// Follows any change of the routes.
void Registry::spread(Dialog& dialog) {
  std::erase_if(lists_, [&](const auto& entry) { return !routes_.find(entry.first); });
  std::erase_if(tables_, [&](const auto& entry) {
    const Holding* holding = routes_.find(entry.first.source);
    return !holding || holding->edition != entry.second.edition || holding->audience != entry.second.audience;
  });
  for (const Holding& holding : routes_.holdings() | std::views::values) {
    TableList& list = lists_[holding.address];
    if (list.edition == holding.edition && !holding.is_lost()) continue;
    list.expires = {};
    list.edition = holding.is_lost() ? 0 : holding.edition;
    // Asked for at once, a peer's tables are still known by name if it goes down.
    if (!holding.own && !holding.is_lost()) dialog.issue(list_fetching<Registry>, {holding.address});
  }
  for (const auto& question : questions_) {
    if (const auto bell = question.lock()) bell->post(ready);
  }
  note_news(dialog);
}

void Registry::note_news(Dialog& dialog) {
  has_news_ = true;
  if (!file_.empty() && !std::exchange(is_saving_, true)) dialog.issue(news_saving<Registry>);
}

void Registry::save(Dialog& dialog, const Message& /*message*/) {
  has_news_ = false;
  dialog.work([this, text = recollection_of(routes_, lists_)](Worker& worker) {
    try {
      if (text != saved_) {
        sql::WholeFile file(file_, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
        file.write(text);
        file.commit();
        saved_ = text;
      }
    } catch (const std::exception& failure) {
      spdlog::warn("{}", failure.what());
    }
    worker.post(tell);
  });
}

void Registry::save_again(Dialog& dialog, const Message& /*message*/) {
  is_saving_ = has_news_;
  if (has_news_) dialog.go(offer_states::unsaved);
}

void Registry::watch_links(Dialog& dialog, const Message& /*message*/) {
  dialog.ask(facilitator_name, links_protocol, subscribe);
}

void Registry::note_link(Dialog& /*dialog*/, const Message& message) const {
  const auto link = message.content<LinkStatus>();
  const auto found = followers_.find(link.node);
  if (link.up && found != followers_.end() && found->second) found->second->post(ready);
}

void Registry::begin_following(Dialog& dialog, const Message& message, Followed& followed) {
  followers_[followed.peer] = dialog.self();
  ask_for_offers(dialog, message, followed);
}

void Registry::ask_for_offers(Dialog& dialog, const Message& message, Followed& followed) {
  if (message.performative() == ready) {  // The link or the settings are new, so nothing heard before counts.
    dialog.cancel(followed.question);
    followed.digest = 0;
  }
  followed.question = dialog.ask(registry_at(followed.peer), offers_protocol, ask_one, followed.digest);
}

void Registry::hear_offers(Dialog& dialog, const Message& message, Followed& followed) {
  try {
    auto offers = message.content<Offers>();
    followed.digest = offers.digest;
    routes_.hear(followed.peer, std::move(offers));
  } catch (const std::exception& failure) {
    spdlog::warn("ignoring the sources of peer \"{}\": {}", followed.peer, failure.what());
    lose_peer(dialog, message, followed);
    return dialog.go(offer_states::cut_off);
  }
  spread(dialog);
  ask_for_offers(dialog, message, followed);
}

void Registry::lose_peer(Dialog& dialog, const Message& /*message*/, Followed& followed) {
  followed.digest = 0;
  if (std::ranges::contains(routes_.silent_peers(), followed.peer)) return;
  routes_.lose(followed.peer);
  spread(dialog);
}

void Registry::take_question(Dialog& dialog, const Message& message, Question& question) {
  if (dialog.principal().kind != Principal::Kind::peer) throw Failure("offers are made to peers");
  question = {message.content<uint64_t>(), std::make_shared<Worker>(dialog.self())};
  std::erase_if(questions_, [](const auto& other) { return other.expired(); });
  questions_.push_back(question.bell);
  tell_if_news(dialog, message, question);
}

void Registry::tell_if_news(Dialog& dialog, const Message& /*message*/, Question& question) const {
  // A link can come up before the settings that allow it are here, and an empty answer would withdraw every source.
  if (routes_.key_of(dialog.principal().name).empty()) return;
  const Offers offers = routes_.offers_for(dialog.principal().name);
  if (offers.digest == question.digest) return;
  dialog.send(tell, offers);
  dialog.go(finish);
}

void Registry::tell_atlas(Dialog& dialog, const Message& /*message*/) const {
  if (dialog.from_outside()) throw Failure("the atlas is for this node's own users");
  const auto visible = routes_.visible_to(dialog.principal());
  Atlas atlas{routes_.settings().self.name};
  for (const Holding* holding : visible) {
    const TableList& list = lists_.at(holding->address);
    if (holding->source == sql::store_source && list.tables.empty() && !list.failure) continue;
    Atlas::Source& source = atlas.sources.emplace_back(Routes::short_name(*holding, visible), holding->kind);
    if (!holding->own) {
      for (const Hop& hop : holding->ways[0].offer.path) source.path.push_back(hop.name);
      source.path.back() = holding->owner;
    }
    if (list.is_known) source.tables = static_cast<int>(list.tables.size());
    source.trouble = holding->is_lost() ? lost_text(*holding) : list.failure ? list.failure->what() : "";
  }
  dialog.send(tell, atlas);
}

}  // namespace aques::agents

#pragma once
// Registries tell their peers which sources they can reach. Each follows every peer with one open question, which is
// answered only when there is news: an idle link carries nothing, and a burst of changes is one message.

#include "dialog/dialog.hpp"
#include "protocols/json.hpp"

namespace aques::protocols {

/// `ask-one`, with the `digest` of the Offers that the asker has, is told them when they differ.
inline constexpr std::string_view offers_protocol = "offers";

/// A node, as the teller calls it.
struct Hop {
  std::string name;
  std::string key;
  bool operator==(const Hop&) const = default;
};
AQUES_JSON(Hop);

/// A source that the asker may read through the teller.
struct Offer {
  std::string source;   ///< As its owner calls it.
  std::string address;  ///< As the teller does.
  std::string kind;
  std::vector<Hop> path;  ///< From the teller to the owner.
  sql::Audience audience;
  uint64_t edition = 0;  ///< Changes when what is known of its tables should be forgotten.
  bool is_lost = false;  ///< A link on the way is down.
};
AQUES_JSON(Offer);

struct Offers {
  std::vector<Offer> sources;
  bool lends = false;  ///< The teller is willing to compute on others' rows.
  uint64_t digest = 0;
};
AQUES_JSON(Offers);

namespace offer_states {
inline constexpr State listening{"listening"}, watching{"watching"}, awaiting_news{"awaiting-news"};
inline constexpr State cut_off{"cut-off", std::chrono::seconds(2)};
inline constexpr State unsaved{"unsaved", std::chrono::milliseconds(200)}, saving{"saving"};
}  // namespace offer_states

template <class Registry>
constexpr auto offers_answering = [] {
  using namespace offer_states;
  using R = Registry;
  // clang-format off
  return protocol<R, typename R::Question>(offers_protocol, {
      // state        message           action           new state
      {start,         ask_one,          &R::take_question, either(awaiting_news, finish)},
      {awaiting_news, from_self(ready), &R::tell_if_news,  either(awaiting_news, finish)},
  });
  // clang-format on
}();

/// Follows one peer, for as long as it is one.
template <class Registry>
constexpr auto peer_following = [] {
  using namespace offer_states;
  using R = Registry;
  // clang-format off
  return protocol<R, typename R::Followed>("follow-peer", {
      // state    message             action              new state
      {start,     on_begin,           &R::begin_following, listening},
      {listening, from_child(tell),   &R::hear_offers,     either(listening, cut_off)},
      {listening, from_child(sorry),  &R::lose_peer,       cut_off},
      {listening, from_child(error),  &R::lose_peer,       cut_off},
      {cut_off,   timeout,            &R::ask_for_offers,  listening},
      {any_state, from_self(ready),   &R::ask_for_offers,  listening},
      {any_state, from_self(discard), no_action,           finish},
  });
  // clang-format on
}();

/// Writes down what has been heard, once for a burst of news.
template <class Registry>
constexpr auto news_saving = [] {
  using offer_states::saving, offer_states::unsaved;
  // clang-format off
  return protocol<Registry>("save-news", {
      // state  message          action                  new state
      {start,   on_begin,        no_action,              unsaved},
      {unsaved, timeout,         &Registry::save,        saving},
      {saving,  from_self(tell), &Registry::save_again,  either(finish, unsaved)},
  });
  // clang-format on
}();

/// Has a peer asked again as soon as its link comes up.
template <class Registry>
constexpr auto link_watching = [] {
  using namespace offer_states;
  // clang-format off
  return protocol<Registry>("watch-links", {
      // state   message           action                  new state
      {start,    on_begin,         &Registry::watch_links, watching},
      {watching, from_child(tell), &Registry::note_link,   watching},
      {watching, from_child(eos),  no_action,              finish},
  });
  // clang-format on
}();

}  // namespace aques::protocols

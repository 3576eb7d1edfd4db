#pragma once
// The parser, or a peer's registry, asks the registry for tables. What it lacks, it asks of daps and peers.

#include "dialog/dialog.hpp"
#include "protocols/json.hpp"

namespace aques::protocols {

inline constexpr std::string_view registry_agent = "registry";
inline constexpr std::string_view look_up_protocol = "look-up";
inline constexpr std::string_view configure_protocol = "configure";

/// Who, besides the administrator, may read a source.
struct SourceAccess {
  std::string name;
  bool peers = false;
  bool text_port = false;

  bool admits(const Principal& principal) const {
    return principal.kind != Principal::Kind::user && Exports{peers, text_port}.admit(principal.kind);
  }
};

/// `achieve`: the node's sources and peers are now these.
struct Configure {
  std::vector<SourceAccess> sources;
  std::vector<std::string> peers;
};
AQUES_JSON(Configure);

/// `ask-all`.
struct LookUp {
  std::vector<sql::Mention> mentions;
  bool lists = false;         ///< Also list the tables.
  std::string listed_source;  ///< Of this source only, unless it is empty.
  bool afresh = false;        ///< Trust nothing that is remembered.
};
AQUES_JSON(LookUp);

/// `tell`.
struct Found {
  std::vector<sql::Table> tables;  ///< One for each mention.
  std::vector<sql::Listed> listing;
};
AQUES_JSON(Found);

namespace catalog_states {
inline constexpr State listing{"listing"}, describing{"describing"}, asking{"asking"}, watching{"watching"};
inline constexpr State awaiting_links{"awaiting-links", std::chrono::milliseconds(50)};
}  // namespace catalog_states

template <class Registry>
constexpr auto look_up_answering = [] {
  using namespace catalog_states;
  using R = Registry;
  // clang-format off
  return protocol<R, typename R::Search>(look_up_protocol, {
      // state         message           action             new state
      {start,          ask_all,          &R::begin_search,  either(listing, describing, awaiting_links, finish)},
      {listing,        from_child(tell), &R::match_names,   either(listing, describing, awaiting_links, finish)},
      {awaiting_links, timeout,          &R::search_again,  either(listing, describing, awaiting_links, finish)},
      {describing,     from_child(tell), &R::reply_if_done, either(describing, finish)},
  });
  // clang-format on
}();

/// Fetches the list of the tables of one source or peer.
template <class Registry>
constexpr auto list_fetching = [] {
  using namespace catalog_states;
  // clang-format off
  return protocol<Registry, typename Registry::Holder>("fetch-list", {
      // state message            action                     new state
      {start,  on_begin,          &Registry::ask_for_list,   asking},
      {asking, from_child(tell),  &Registry::keep_list,      finish},
      {asking, from_child(sorry), &Registry::keep_failure,   finish},
  });
  // clang-format on
}();

/// Fetches the description of one table.
template <class Registry>
constexpr auto table_fetching = [] {
  using namespace catalog_states;
  // clang-format off
  return protocol<Registry, typename Registry::Wanted>("fetch-table", {
      // state message           action                    new state
      {start,  on_begin,         &Registry::ask_for_table, asking},
      {asking, from_child(tell), &Registry::keep_table,    finish},
  });
  // clang-format on
}();

/// Learns what a peer shares whenever its link comes up.
template <class Registry>
constexpr auto link_watching = [] {
  using namespace catalog_states;
  // clang-format off
  return protocol<Registry>("watch-links", {
      // state   message           action                  new state
      {start,    on_begin,         &Registry::watch_links, watching},
      {watching, from_child(tell), &Registry::note_link,   watching},
      {watching, from_child(eos),  no_action,              finish},
  });
  // clang-format on
}();

template <class Registry>
constexpr auto configure_answering =
    protocol<Registry>(configure_protocol, {{start, achieve, &Registry::configure, finish}});

}  // namespace aques::protocols

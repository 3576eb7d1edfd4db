#pragma once
// The parser, or a peer's registry, asks the registry for tables. What it lacks, it asks of daps and peers.

#include "dialog/dialog.hpp"
#include "protocols/failures.hpp"
#include "protocols/offers.hpp"
#include "sources/sharing.hpp"

namespace aques::protocols {

inline constexpr std::string_view registry_agent = "registry";
inline constexpr std::string_view look_up_protocol = "look-up";
inline constexpr std::string_view configure_protocol = "configure";
/// `ask-one` is told the Atlas, as far as the asker may see it.
inline constexpr std::string_view atlas_protocol = "atlas";

/// The most nodes, and views within views, that a request may pass through.
inline constexpr size_t max_hops = 64;

/// One of this node's sources, and who may read it besides the administrator.
struct SourceAccess {
  std::string name;
  std::string kind;
  sources::Sharing sharing;
  bool text_port = false;
  uint64_t edition = 0;  ///< As in an Offer.
};

/// `achieve`: the node is now this. `untell`: its own tables have changed, and with `true` more than their rows.
struct Configure {
  Hop self;
  std::vector<SourceAccess> sources;
  std::vector<Hop> peers;
  std::map<std::string, std::vector<std::string>> grants;  ///< The sources that each user may read.
  bool lends = false;
};
AQUES_JSON(Configure);

/// `ask-all`.
struct LookUp {
  std::vector<sql::Mention> mentions;
  bool lists = false;         ///< Also list the tables.
  std::string listed_source;  ///< Of this source only, unless it is empty.
  bool afresh = false;        ///< Trust nothing that is remembered.
  bool tolerant = false;      ///< A source that cannot be listed goes into `troubles`, and does not fail the list.
  std::string bound_for;      ///< As in Evaluate.
  Outages outages;
  std::vector<std::string> trail;  ///< The look-ups, on any node, that wait for this one.
};
AQUES_JSON(LookUp);

/// `tell`.
struct Found {
  std::vector<sql::Table> tables;               ///< One for each mention.
  std::vector<sql::Listed> listing;             ///< Each source has the shortest name that tells it apart.
  std::map<std::string, std::string> troubles;  ///< By source.
  std::vector<std::string> lenders;
};
AQUES_JSON(Found);

/// Where the sources are.
struct Atlas {
  struct Source {
    std::string name;  ///< As in a listing.
    std::string kind;
    std::vector<std::string> path;  ///< The nodes from a peer to its owner. Empty for one of this node's.
    int tables = -1;                ///< Negative where they have not been listed.
    std::string trouble;            ///< Empty if it answered when last asked, and can be reached.
  };
  std::string node;
  std::vector<Source> sources;
};
AQUES_JSON(Atlas);

namespace catalog_states {
inline constexpr State listing{"listing"}, describing{"describing"}, asking{"asking"}, expanding{"expanding"};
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

/// Fetches the list of one source's tables.
template <class Registry>
constexpr auto list_fetching = [] {
  using namespace catalog_states;
  // clang-format off
  return protocol<Registry, typename Registry::Listing>("fetch-list", {
      // state message            action                     new state
      {start,  on_begin,          &Registry::ask_for_list,   either(asking, finish)},
      {asking, from_child(tell),  &Registry::keep_list,      finish},
      {asking, from_child(sorry), &Registry::keep_failure,   finish},
  });
  // clang-format on
}();

/// Fetches the description of one table and, for a view, of all that it reads.
template <class Registry>
constexpr auto table_fetching = [] {
  using namespace catalog_states;
  // clang-format off
  return protocol<Registry, typename Registry::Wanted>("fetch-table", {
      // state    message            action                    new state
      {start,     on_begin,          &Registry::ask_for_table, either(asking, expanding, finish)},
      {asking,    from_child(tell),  &Registry::keep_table,    either(expanding, finish)},
      {asking,    from_child(sorry), &Registry::miss_table,    finish},
      {expanding, from_child(tell),  &Registry::finish_view,   either(expanding, finish)},
  });
  // clang-format on
}();

template <class Registry>
constexpr auto configure_answering =
    protocol<Registry>(configure_protocol, {{start, achieve, &Registry::configure, finish},
                                            {start, untell, &Registry::forget_store, finish}});

template <class Registry>
constexpr auto atlas_answering = protocol<Registry>(atlas_protocol, {{start, ask_one, &Registry::tell_atlas, finish}});

}  // namespace aques::protocols

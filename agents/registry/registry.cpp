#include "agents/registry/registry.hpp"

#include <algorithm>

#include "agents/registry/peer_tables.hpp"
#include "facilitator/status.hpp"
#include "protocols/catalog.hpp"
#include "protocols/failures.hpp"
#include "protocols/source.hpp"
#include "sql/error.hpp"

namespace aques::agents {
namespace {

using namespace protocols;
using namespace std::chrono_literals;

/// After this long a list or a table's statistics are read again. A changed table is noticed at once, by its version.
constexpr auto memory_span = 60s;
/// A query that names an unknown table waits so long for the link to a peer that has just been added.
constexpr auto link_patience = 2s;

class Registry {
 public:
  /// One of this node's sources, or a peer.
  struct Holder {
    std::string node;
    std::string source;
    bool afresh = false;
    std::string key() const { return node.empty() ? source : "@" + node; }
  };
  struct Wanted {
    sql::Listed table;
    bool afresh = false;
    sql::Table* result = nullptr;  ///< In the data of the parent dialog.
  };
  struct Search {
    LookUp order;
    std::vector<Holder> holders;  ///< Those that may matter, and that the asker may see.
    bool has_relisted = false;
    Found found;
  };

  void configure(Dialog& dialog, const Message& message) {
    if (dialog.principal().kind != Principal::Kind::administrator)
      throw Failure("only the administrator changes a node");
    settings_ = message.content<Configure>();
    configured_at_ = dialog.now();
    lists_.clear();
    tables_.clear();
    dialog.send(tell);
  }

  static void watch_links(Dialog& dialog, const Message& /*message*/) {
    dialog.ask(facilitator_name, links_protocol, subscribe);
  }

  void note_link(Dialog& dialog, const Message& message) {
    const auto link = message.content<LinkStatus>();
    const Holder peer{.node = link.node};
    lists_[peer.key()].expires = {};
    std::erase_if(tables_, [&](const auto& entry) { return entry.first.node == link.node; });
    if (link.up) dialog.issue(list_fetching<Registry>, peer);
  }

  void begin_search(Dialog& dialog, const Message& message, Search& search) {
    search.order = message.content<LookUp>();
    search.holders = holders_for(search.order, dialog.principal());
    fetch_lists(dialog, search, search.order.afresh);
  }

  void search_again(Dialog& dialog, const Message& /*message*/, Search& search) { fetch_lists(dialog, search, true); }

  void match_names(Dialog& dialog, const Message& /*message*/, Search& search) {
    if (dialog.open_children() == 0) match(dialog, search);
  }

  void reply_if_done(Dialog& dialog, const Message& /*message*/, Search& search) const {
    if (dialog.open_children() == 0) reply_found(dialog, search);
  }

  static void ask_for_list(Dialog& dialog, const Message& /*message*/, Holder& holder) {
    if (holder.node.empty()) {
      dialog.ask(dap_agent(holder.source), describe_protocol, ask_all);
    } else {
      dialog.ask(registry_at(holder.node), look_up_protocol, ask_all, LookUp{.lists = true, .afresh = holder.afresh});
    }
  }

  void keep_list(Dialog& dialog, const Message& message, Holder& holder) {
    List list{.expires = dialog.now() + memory_span};
    if (holder.node.empty()) {
      for (auto& name : message.content<std::vector<sql::TableName>>()) list.tables.push_back({std::move(name)});
    } else {
      for (auto& listed : message.content<Found>().listing)
        list.tables.push_back({std::move(listed.name), holder.node});
    }
    lists_[holder.key()] = std::move(list);
    dialog.send(tell);
  }

  /// The tables that it last listed stay known, so that a query for one of them can say what is wrong.
  void keep_failure(Dialog& dialog, const Message& message, Holder& holder) {
    List& list = lists_[holder.key()];
    list.failure = message.failure();
    list.expires = dialog.now() + memory_span;
    dialog.send(tell);
  }

  static void ask_for_table(Dialog& dialog, const Message& /*message*/, Wanted& wanted) {
    const auto& [name, node] = wanted.table;
    if (node.empty()) {
      dialog.ask(dap_agent(name.source), describe_protocol, ask_one, name);
    } else {
      const sql::Mention exact{{name.source, name.schema, name.table}};
      dialog.ask(registry_at(node), look_up_protocol, ask_all, LookUp{.mentions = {exact}, .afresh = wanted.afresh});
    }
  }

  void keep_table(Dialog& dialog, const Message& message, Wanted& wanted) {
    *wanted.result = wanted.table.node.empty() ? message.content<sql::Table>()
                                               : from_peer(message.content<Found>().tables.at(0), wanted.table);
    tables_[wanted.table] = {*wanted.result, dialog.now() + memory_span};
    dialog.send(tell);
  }

 private:
  struct List {
    std::vector<sql::Listed> tables;
    std::optional<Failure> failure;
    Clock::time_point expires;
  };
  struct Description {
    sql::Table table;
    Clock::time_point expires;
  };

  static std::string registry_at(const std::string& node) { return std::string(registry_agent) + "@" + node; }

  std::vector<Holder> holders_for(const LookUp& order, const Principal& principal) const {
    std::vector<Holder> all;
    for (const auto& source : settings_.sources) {
      if (source.admits(principal)) all.push_back({.source = source.name});
    }
    // A query that names a source of this node for each table need not wait for any other.
    std::vector<std::string> named;
    if (order.lists) named.push_back(order.listed_source);
    for (const auto& mention : order.mentions) named.push_back(mention.parts.size() > 1 ? mention.parts[0] : "");
    const auto is_own = [&](const std::string& name) {
      return std::ranges::any_of(all, [&](const Holder& own) { return sql::same_name(own.source, name); });
    };
    if (std::ranges::all_of(named, is_own)) {
      std::erase_if(all, [&](const Holder& own) {
        return std::ranges::none_of(named, [&](const std::string& name) { return sql::same_name(own.source, name); });
      });
    } else if (principal.kind == Principal::Kind::administrator) {
      for (const auto& peer : settings_.peers) all.push_back({.node = peer});
    }
    return all;
  }

  void fetch_lists(Dialog& dialog, Search& search, bool afresh) {
    search.has_relisted = afresh;
    for (Holder holder : search.holders) {
      holder.afresh = afresh;
      if (afresh || lists_[holder.key()].expires <= dialog.now()) dialog.spawn(list_fetching<Registry>, holder);
    }
    if (dialog.open_children() == 0) return match(dialog, search);
    dialog.go(catalog_states::listing);
  }

  void match(Dialog& dialog, Search& search) {
    std::vector<sql::Listed> chosen;
    try {
      for (const auto& mention : search.order.mentions) chosen.push_back(resolve(mention, search));
    } catch (const std::exception&) {
      if (!search.has_relisted) return fetch_lists(dialog, search, true);
      const auto is_down = [&](const Holder& holder) { return !holder.node.empty() && lists_[holder.key()].failure; };
      if (dialog.now() < configured_at_ + link_patience && std::ranges::any_of(search.holders, is_down)) {
        return dialog.go(catalog_states::awaiting_links);
      }
      throw current_failure();
    }
    search.found.tables.resize(chosen.size());
    for (size_t i = 0; i < chosen.size(); ++i) {
      const auto known = tables_.find(chosen[i]);
      if (!search.order.afresh && known != tables_.end() && known->second.expires > dialog.now()) {
        search.found.tables[i] = known->second.table;
      } else {
        dialog.spawn(table_fetching<Registry>, {chosen[i], search.order.afresh, &search.found.tables[i]});
      }
    }
    if (dialog.open_children() == 0) return reply_found(dialog, search);
    dialog.go(catalog_states::describing);
  }

  sql::Listed resolve(const sql::Mention& mention, const Search& search) {
    if (mention.parts.empty() || mention.parts.size() > 3) throw Failure("a table's name has one to three parts");
    std::vector<sql::Listed> matches;
    const Failure* trouble = nullptr;
    const Failure* unseen = nullptr;  // Of a source whose tables have never been listed.
    for (const auto& holder : search.holders) {
      const List& list = lists_[holder.key()];
      const size_t before = matches.size();
      sql::add_matches(mention, list.tables, matches);
      // A peer's source does not stand in for one of this node's that has the same name.
      const bool is_named = mention.parts.size() > 1 && sql::same_name(mention.parts[0], holder.source);
      if (list.failure && (is_named || matches.size() > before)) throw Failure(*list.failure);
      if (list.failure && (!trouble || holder.node.empty())) trouble = &*list.failure;
      if (list.failure && holder.node.empty() && list.tables.empty()) unseen = &*list.failure;
      if (is_named) {
        matches.erase(matches.begin(), matches.begin() + static_cast<ptrdiff_t>(before));
        break;
      }
    }
    if (!matches.empty() && unseen && mention.parts.size() == 1) {
      throw Failure(unseen->what(), "it may have a table \"" + mention.parts[0] + "\" too; to read the other, write " +
                                        matches[0].name.text());
    }
    if (!matches.empty()) return sql::choose(mention, std::move(matches));
    for (const auto& holder : search.holders) {  // After `-s sales=q3.csv`, people write `FROM sales`.
      const List& list = lists_[holder.key()];
      if (sql::same_name(sql::spelling(mention), holder.source) && list.tables.size() == 1) return list.tables[0];
    }

    const std::string missing = "table \"" + sql::spelling(mention) + "\" does not exist";
    std::vector<sql::Listed> known;
    for (const auto& holder : search.holders) std::ranges::copy(lists_[holder.key()].tables, std::back_inserter(known));
    const auto nearest = sql::nearest(mention, known);
    if (trouble && !nearest) throw Failure(*trouble);  // The table may well be there.
    throw sql::Error(missing, nearest ? "did you mean " + nearest->text() + "?" : "SHOW TABLES lists those that do",
                     mention.position);
  }

  void reply_found(Dialog& dialog, Search& search) const {
    const bool is_remote = dialog.initiator().contains('@');
    for (const auto& holder : search.order.lists ? search.holders : std::vector<Holder>()) {
      const auto list = lists_.find(holder.key());
      if (list == lists_.end()) continue;
      const auto& failure = list->second.failure;
      const bool is_wanted =
          search.order.listed_source.empty() || sql::same_name(search.order.listed_source, holder.source);
      if (failure && holder.node.empty() && is_wanted && !is_remote) {
        throw Failure(failure->what(),
                      failure->hint().empty() ? "SHOW TABLES FROM lists one source alone" : failure->hint());
      }
      if (!failure || is_remote) std::ranges::copy(list->second.tables, std::back_inserter(search.found.listing));
    }
    if (is_remote) std::ranges::for_each(search.found.tables, prepare_for_peer);
    dialog.send(tell, search.found);
    dialog.go(finish);
  }

  Configure settings_;
  Clock::time_point configured_at_;
  std::map<std::string, List> lists_;  // By Holder::key.
  std::map<sql::Listed, Description> tables_;
};

}  // namespace

std::vector<Protocol> registry_tables() {
  return {look_up_answering<Registry>, configure_answering<Registry>, link_watching<Registry>, list_fetching<Registry>,
          table_fetching<Registry>};
}

PlugIn make_registry() {
  return {std::make_shared<Registry>(),
          serves(look_up_answering<Registry>, configure_answering<Registry>, link_watching<Registry>)};
}

}  // namespace aques::agents

#include "agents/registry/registry.hpp"

#include <algorithm>
#include <set>

#include "agents/registry/actions.hpp"
#include "protocols/source.hpp"
#include "sql/error.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

/// A query that names an unknown table waits so long for the link to a peer that has just been added.
constexpr std::chrono::seconds link_patience{2};

std::vector<const Holding*> listed_by(const LookUp& order, const Namespace& names) {
  if (!order.lists) return {};
  return order.listed_source.empty() ? names.visible : names.called(order.listed_source);
}

}  // namespace

void Registry::begin_search(Dialog& dialog, const Message& message, Search& search) {
  search.order = message.content<LookUp>();
  if (search.order.trail.size() > max_hops) throw Failure("the catalog was asked through too many nodes");
  if (search.order.lists && !search.order.bound_for.empty()) throw Failure("a list of tables cannot be kept at a peer");
  fetch_lists(dialog, search, search.order.afresh);
}

void Registry::search_again(Dialog& dialog, const Message& /*message*/, Search& search) {
  fetch_lists(dialog, search, false);
}

void Registry::match_names(Dialog& dialog, const Message& /*message*/, Search& search) {
  if (dialog.open_children() == 0) match(dialog, search);
}

void Registry::reply_if_done(Dialog& dialog, const Message& /*message*/, Search& search) const {
  if (dialog.open_children() == 0) reply_found(dialog, search);
}

void Registry::fetch_lists(Dialog& dialog, Search& search, bool afresh) {
  search.has_relisted = search.has_relisted || afresh;
  const Namespace names{routes_, lists_, dialog.principal()};
  std::set<const Holding*> needed;
  for (const Holding* holding : listed_by(search.order, names)) needed.insert(holding);
  for (const auto& mention : search.order.mentions) {
    for (const Holding* holding : names.concerned_by(mention)) needed.insert(holding);
  }
  for (const Holding* holding : needed) {
    const TableList& list = lists_.at(holding->address);
    if (holding->is_lost() || (!afresh && list.expires > dialog.now())) continue;
    // What a peer remembers may be as old as what has just expired here.
    dialog.spawn(
        list_fetching<Registry>,
        {holding->address, {.afresh = afresh || list.expires != Clock::time_point(), .trail = search.order.trail}});
  }
  if (dialog.open_children() == 0) return match(dialog, search);
  dialog.go(catalog_states::listing);
}

void Registry::ask_for_list(Dialog& dialog, const Message& /*message*/, Listing& listing) const {
  const Holding* holding = routes_.find(listing.address);
  if (!holding) {
    dialog.send(tell);
    return dialog.go(finish);
  }
  listing.edition = holding->edition;
  if (holding->own) {
    dialog.ask(dap_agent(holding->source), describe_protocol, ask_all);
    return;
  }
  LookUp& order = listing.order;
  order.lists = order.tolerant = true;
  order.listed_source = holding->ways[0].offer.address;
  order.trail.emplace_back();
  dialog.ask(registry_at(holding->ways[0].peer), look_up_protocol, ask_all, order);
}

void Registry::keep_list(Dialog& dialog, const Message& message, Listing& listing) {
  dialog.send(tell);
  const Holding* holding = routes_.find(listing.address);
  if (!holding) return;
  TableList& list = lists_.at(listing.address);
  std::vector<sql::Listed> tables;
  list.failure.reset();
  if (holding->own) {
    for (auto& name : message.content<std::vector<sql::TableName>>()) tables.push_back({std::move(name)});
  } else {
    auto found = message.content<Found>();
    if (!found.troubles.empty())
      list.failure = Failure("peer \"" + holding->ways[0].peer + "\": " + found.troubles.begin()->second);
    for (auto& [name, node] : found.listing)
      tables.push_back({{holding->address, name.schema, name.table}, holding->owner});
  }
  // An answer that a change has overtaken serves its asker, and is not trusted after that.
  list.expires = listing.edition == holding->edition ? dialog.now() + memory_span : Clock::time_point();
  if (list.failure && tables.empty()) return;
  list.tables = std::move(tables);
  list.is_known = true;
  if (!holding->own) note_news(dialog);
}

void Registry::keep_failure(Dialog& dialog, const Message& message, Listing& listing) {
  dialog.send(tell);
  const auto list = lists_.find(listing.address);
  if (list == lists_.end()) return;
  const Failure failure = message.failure();
  list->second.failure = Failure(failure.what(), failure.hint());
  list->second.expires = is_gone(failure) ? Clock::time_point() : dialog.now() + memory_span;
}

void Registry::match(Dialog& dialog, Search& search) {
  const Namespace names{routes_, lists_, dialog.principal()};
  const auto& mentions = search.order.mentions;
  std::vector<Wanted> wanted;
  search.found.tables.assign(mentions.size(), {});
  for (size_t i = 0; i < mentions.size(); ++i) {
    try {
      wanted.push_back({names.resolve(mentions[i]), &search.order, &search.found.tables[i], mentions[i].is_replica,
                        search.order.trail});
    } catch (const std::exception& failure) {
      if (!search.has_relisted) return fetch_lists(dialog, search, true);
      if (dialog.now() < configured_at_ + link_patience && !routes_.silent_peers().empty())
        return dialog.go(catalog_states::awaiting_links);
      // A wrong name is the asker's mistake, but a replica that cannot be listed is only missing.
      if (!mentions[i].is_replica || dynamic_cast<const sql::Error*>(&failure)) throw current_failure();
      search.found.tables[i].trouble = failure.what();
    }
  }
  for (Wanted& one : wanted) {
    if (!recall(one, dialog.now()) || !one.result->view.empty()) dialog.spawn(table_fetching<Registry>, std::move(one));
  }
  if (dialog.open_children() == 0) return reply_found(dialog, search);
  dialog.go(catalog_states::describing);
}

void Registry::list_tables(const Dialog& dialog, Search& search) const {
  const Namespace names{routes_, lists_, dialog.principal()};
  for (const Holding* holding : listed_by(search.order, names)) {
    const std::string& shown = Routes::short_name(*holding, names.visible);
    const auto failure = holding->is_lost() ? Failure(lost_text(*holding)) : lists_.at(holding->address).failure;
    if (failure && search.order.tolerant) {
      search.found.troubles[shown] = failure->what();
    } else if (failure && (holding->own || !search.order.listed_source.empty())) {
      throw Failure(failure->what(),
                    failure->hint().empty() ? "SHOW TABLES FROM lists one source alone" : failure->hint());
    }
    if (failure && !dialog.from_outside()) continue;
    for (auto& [name, node] : names.tables_of(*holding))
      search.found.listing.push_back({{shown, name.schema, name.table}, node});
  }
}

void Registry::reply_found(Dialog& dialog, Search& search) const {
  if (search.order.lists) list_tables(dialog, search);
  for (sql::Table& table : search.found.tables) present(dialog, search.order, table);
  if (!dialog.from_outside()) search.found.lenders = routes_.lenders();
  dialog.send(tell, search.found);
  dialog.go(finish);
}

std::vector<Protocol> registry_tables() {
  return {look_up_answering<Registry>, news_saving<Registry>,         list_fetching<Registry>,
          table_fetching<Registry>,    offers_answering<Registry>,    peer_following<Registry>,
          link_watching<Registry>,     configure_answering<Registry>, atlas_answering<Registry>};
}

PlugIn make_registry(const std::filesystem::path& file) {
  return {std::make_shared<Registry>(file),
          serves(look_up_answering<Registry>, offers_answering<Registry>, configure_answering<Registry>,
                 atlas_answering<Registry>, link_watching<Registry>)};
}

}  // namespace aques::agents

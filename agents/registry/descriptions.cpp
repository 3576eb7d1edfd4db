// A table's description is fetched from its dap or along its route, and then says where it is and who may see it.
#include <algorithm>
#include <format>

#include "agents/registry/actions.hpp"
#include "protocols/source.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

/// Why the query cannot use one way to a source, or nothing if it can.
std::string outage_of(const Holding::Way& way, const Outages& outages) {
  for (const std::string& name : {outage_name(way.peer), outage_name(way.peer, way.offer.address)}) {
    if (outages.contains(name)) return outages.at(name);
  }
  return {};
}

std::vector<const Holding::Way*> open_ways(const Holding& holding, const Outages& outages) {
  std::vector<const Holding::Way*> ways;
  for (const auto& way : holding.ways) {
    if (!way.offer.is_lost && outage_of(way, outages).empty()) ways.push_back(&way);
  }
  // A source that has failed at its owner is no better by another way.
  const auto has_failed = [&](const auto& way) {
    return way.offer.path.size() == 1 && outages.contains(outage_name(way.peer, way.offer.address));
  };
  if (std::ranges::any_of(holding.ways, has_failed)) ways.clear();
  return ways;
}

/// Why a table cannot be read now, or nothing if it can.
std::string trouble_with(const Holding* holding, const sql::TableName& name, const Outages& outages) {
  if (!holding)
    return "source \"" + name.source +
           "\" has been removed, is no longer shared, or has not been reached since this node started";
  if (holding->own) {
    const auto found = outages.find(outage_name("", holding->source));
    return found == outages.end() ? "" : found->second;
  }
  if (holding->is_lost()) return lost_text(*holding);
  return open_ways(*holding, outages).empty() ? outage_of(holding->ways[0], outages) : "";
}

/// Takes out all that only this node should know. It is also all that a peer cannot be trusted with.
void strip(sql::Table& table) {
  table = {.name = table.name,
           .version = table.version,
           .columns = std::move(table.columns),
           .indexes = std::move(table.indexes),
           .rows = table.rows,
           .audience = table.audience,
           .is_relayed = table.is_relayed};
  for (auto& column : table.columns) {
    column.value.clear();
    column.opaque = false;
  }
  std::erase_if(table.indexes, [](const auto& index) { return index.empty(); });
}

void place(sql::Table& table, const Routes& routes, const Holding& holding, const Registry::Wanted& wanted) {
  table.name = wanted.name;
  table.address = holding.address;
  table.owner = holding.owner;
  if (holding.own) {
    table.audience = table.is_borrowed ? sql::Audience() : routes.audience_of(holding, table.name, false);
    return;
  }
  table.audience.narrow_to(holding.audience);
  const auto ways = open_ways(holding, wanted.order->outages);
  sql::read_through(table, ways[0]->peer, ways[0]->offer.address);
  table.is_relayed = table.is_relayed || ways[0]->offer.path.size() > 1;
  for (size_t i = 1; i < ways.size(); ++i) {
    if (table.audience.admits(routes.key_of(ways[i]->peer)))
      table.detours.push_back({ways[i]->peer, ways[i]->offer.address});
  }
}

void give_up(Dialog& dialog, Registry::Wanted& wanted, const std::string& trouble) {
  if (!wanted.is_optional) throw Failure(trouble, "`aques status` shows the sources and links");
  sql::Table& table = *wanted.result;
  table = {.name = wanted.name,
           .columns = std::move(table.columns),
           .address = wanted.name.source,
           .audience = {.everyone = true},
           .trouble = std::format("table {} cannot be read: {}", sql::written(wanted.name), trouble)};
  sql::read_through(table, "?", table.address);
  dialog.send(tell);
  dialog.go(finish);
}

/// Calls `visit` for every table and view that `view` reads, at any depth.
void for_each_read(sql::Table& view, const std::function<void(sql::Table&)>& visit) {
  for (sql::Table& read : view.reads) {
    visit(read);
    for_each_read(read, visit);
  }
}

}  // namespace

bool Registry::recall(const Wanted& wanted, Clock::time_point now) const {
  const auto known = tables_.find(wanted.name);
  const Holding* holding = routes_.find(wanted.name.source);
  if (wanted.order->afresh || known == tables_.end() || known->second.expires <= now ||
      !trouble_with(holding, wanted.name, wanted.order->outages).empty()) {
    return false;
  }
  *wanted.result = known->second.table;
  place(*wanted.result, routes_, *holding, wanted);
  return true;
}

void Registry::ask_for_table(Dialog& dialog, const Message& /*message*/, Wanted& wanted) const {
  // Peers see the trail, and must not learn from it which tables a view reads.
  const std::string step = std::to_string(std::hash<std::string>()(salt_ + wanted.name.text()));
  if (std::ranges::contains(wanted.trail, step) || wanted.trail.size() >= max_hops) {
    throw Failure(sql::written(wanted.name) + " is a view that reads itself, or is behind too many views and nodes");
  }
  wanted.trail.push_back(step);
  if (recall(wanted, dialog.now())) return expand(dialog, wanted);
  const Holding* holding = routes_.find(wanted.name.source);
  if (const std::string trouble = trouble_with(holding, wanted.name, wanted.order->outages); !trouble.empty())
    return give_up(dialog, wanted, trouble);
  wanted.edition = holding->edition;
  if (holding->own) {
    dialog.ask(dap_agent(holding->source), describe_protocol, ask_one, wanted.name);
    return;
  }
  const Holding::Way& way = *open_ways(*holding, wanted.order->outages)[0];
  wanted.asked = way.peer;
  const sql::Mention exact{{way.offer.address, wanted.name.schema, wanted.name.table}};
  dialog.ask(registry_at(way.peer), look_up_protocol, ask_all,
             LookUp{.mentions = {exact}, .afresh = wanted.order->afresh, .trail = wanted.trail});
}

void Registry::keep_table(Dialog& dialog, const Message& message, Wanted& wanted) {
  const Holding* holding = routes_.find(wanted.name.source);
  if (const std::string trouble = trouble_with(holding, wanted.name, wanted.order->outages); !trouble.empty())
    return give_up(dialog, wanted, trouble);
  sql::Table table = holding->own ? message.content<sql::Table>() : message.content<Found>().tables.at(0);
  if (!holding->own) {
    strip(table);
    const auto has_nul = [](const sql::Column& column) { return column.name.contains('\0'); };
    if (table.columns.empty() || wanted.name.text().contains('\0') || std::ranges::any_of(table.columns, has_nul)) {
      return give_up(dialog, wanted,
                     "peer \"" + wanted.asked + "\" sent a malformed description of " + wanted.name.text());
    }
  }
  if (wanted.edition == holding->edition)
    tables_[wanted.name] = {table, dialog.now() + memory_span, wanted.edition, holding->audience};
  *wanted.result = std::move(table);
  place(*wanted.result, routes_, *holding, wanted);
  expand(dialog, wanted);
}

void Registry::miss_table(Dialog& dialog, const Message& message, Wanted& wanted) const {
  const Failure failure = message.failure();
  const bool is_remote = !wanted.asked.empty();
  const std::string cause = (is_remote && !is_gone(failure) ? "peer \"" + wanted.asked + "\": " : "") + failure.what();
  if (wanted.is_optional) return give_up(dialog, wanted, is_stale(failure) ? "it no longer exists" : cause);
  if (!is_remote) return dialog.send(sorry, message);
  const Holding* holding = routes_.find(wanted.name.source);
  nlohmann::json details{{"stale", true}};  // Most often it has gone, and a fresh list will say so.
  if (is_gone(failure) && holding && holding->ways.size() > 1) details = {{"outage", outage_name(wanted.asked)}};
  throw Failure(cause, failure.hint(), details);
}

void Registry::expand(Dialog& dialog, Wanted& wanted) const {
  sql::Table& view = *wanted.result;
  view.reads.resize(view.pins.size());
  for (size_t i = 0; i < view.pins.size(); ++i) {
    view.reads[i].columns = view.pins[i].columns;
    dialog.spawn(table_fetching<Registry>, {view.pins[i].name, wanted.order, &view.reads[i], true, wanted.trail});
  }
  if (dialog.open_children() > 0) return dialog.go(catalog_states::expanding);
  dialog.send(tell);
  dialog.go(finish);
}

void Registry::finish_view(Dialog& dialog, const Message& /*message*/, Wanted& wanted) {
  if (dialog.open_children() > 0) return;
  // Sharing a view shares what it shows of this node's sources. Rows from elsewhere go only where they already may.
  sql::Table& view = *wanted.result;
  for_each_read(view, [&](const sql::Table& read) {
    if (!read.owner.empty() || read.is_borrowed) view.audience.narrow_to(read.audience);
    view.is_relayed = view.is_relayed || !read.node.empty();
  });
  // A peer that relies on who may see it must notice when that changes.
  view.version += std::format("-{:x}", hash_word(nlohmann::json{view.audience, view.is_relayed}.dump()));
  dialog.send(tell);
  dialog.go(finish);
}

void Registry::present(const Dialog& dialog, const LookUp& order, sql::Table& table) const {
  const Principal& asker = dialog.principal();
  if (asker.kind == Principal::Kind::peer && table.trouble.empty() &&
      !table.audience.admits(routes_.key_of(asker.name))) {
    throw Failure(std::format("{} holds rows of another node, which has not shared them with \"{}\"", table.name.table,
                              asker.name),
                  "its owner can allow that with --share-onward");
  }
  if (dialog.from_outside()) return strip(table);

  const auto finish_one = [&](sql::Table& one) {
    const Holding* holding = routes_.find(one.address);
    if (holding && holding->own) one.audience.narrow_to(routes_.audience_of(*holding, one.name, true));
    one.audience = routes_.in_names(one.audience);
    if (!order.bound_for.empty() && !one.audience.admits(order.bound_for)) {
      throw Failure(std::format("{} is not shared with peer \"{}\", so the result cannot be kept there",
                                table.name.table, order.bound_for));
    }
  };
  finish_one(table);
  for_each_read(table, [&](sql::Table& read) {
    const Holding* holding = routes_.find(read.address);
    read.is_in_view = true;
    read.is_hidden =
        asker.kind != Principal::Kind::administrator && (!holding || !routes_.admits(asker, *holding, read.name));
    if (read.is_hidden && !read.trouble.empty())
      read.trouble = "a table in view " + table.name.table + " cannot be read now";
    finish_one(read);
  });
}

}  // namespace aques::agents

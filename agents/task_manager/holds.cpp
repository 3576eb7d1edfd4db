// A peer's query holds one snapshot here for all its fragments, of every table that it reads at or through this node.
#include <algorithm>
#include <format>

#include "agents/task_manager/actions.hpp"
#include "protocols/catalog.hpp"
#include "sql/error.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

constexpr unsigned max_lanes = 16;

/// A view's tables at other nodes are left to its fragments, which may skip them.
void add_own_reads(const sql::Table& view, std::vector<sql::SourceUse>& uses) {
  for (const sql::Table& read : view.reads) {
    if (read.view.empty() && read.node.empty()) sql::add_use(uses, read);
    add_own_reads(read, uses);
  }
}

}  // namespace

void TaskManager::look_up_held(Dialog& dialog, const Message& message, Hold& hold) {
  hold = std::make_shared<Held>(message.content<Reserve>(), dialog.principal());
  if (hold->order.tables.empty()) throw Failure("a snapshot is of one table at least");
  LookUp order;
  for (const auto& [name, version] : hold->order.tables)
    order.mentions.push_back({{name.source, name.schema, name.table}});
  dialog.ask(registry_agent, look_up_protocol, ask_all, order);
}

void TaskManager::check_held(Dialog& dialog, const Message& message, Hold& hold) {
  const auto tables = message.content<Found>().tables;
  std::vector<sql::SourceUse> uses;
  for (size_t i = 0; i < tables.size(); ++i) {
    const sql::TableVersion& asked = hold->order.tables[i];
    if (tables[i].version != asked.version)
      throw Failure(sql::SchemaChanged(asked.name.text()).what(), "run the query again", {{"stale", true}});
    if (tables[i].view.empty()) sql::add_use(uses, tables[i]);
    hold->sources.emplace(std::pair(tables[i].node, tables[i].node.empty() ? tables[i].name.source : ""),
                          asked.name.source);
    add_own_reads(tables[i], uses);
  }
  sort_uses(uses, settings_.node);
  for (auto& use : uses)
    hold->reservations.push_back({std::move(use), "", std::clamp(hold->order.lanes, 1U, max_lanes)});
  go_on_holding(dialog, hold);
}

void TaskManager::hold_next(Dialog& dialog, const Message& message, Hold& hold) {
  note_reserved(dialog, message, hold->reservations);
  go_on_holding(dialog, hold);
}

void TaskManager::miss_held(Dialog& dialog, const Message& message, Hold& hold) {
  const auto failed = std::ranges::find(hold->reservations, dialog.child(), &Reservation::child);
  const auto named = hold->sources.find({failed->use.node, failed->use.source});
  if (named != hold->sources.end() || !failed->snapshot.empty()) {
    const Failure failure =
        named == hold->sources.end() ? snapshot_closed() : blame({failed->use.node}, message.failure(), "");
    nlohmann::json details = failure.details();
    if (named != hold->sources.end()) details["source"] = named->second;
    return dialog.fail(Failure(failure.what(), failure.hint(), details));
  }
  hold->reservations.erase(failed);  // Only a view reads it, and a fragment that needs it will try for itself.
  go_on_holding(dialog, hold);
}

void TaskManager::go_on_holding(Dialog& dialog, const Hold& hold) {
  if (reserve_one(dialog, hold->reservations, hold->order.hops)) return dialog.go(execute_states::reserving);
  std::erase_if(holds_, [](const auto& entry) { return entry.second.expired(); });
  Reserved reserved{std::format("{:016x}", hold_names_()), hold->reservations.empty() ? 1 : max_lanes};
  for (const Reservation& reservation : hold->reservations)
    reserved.lanes = std::min(reserved.lanes, reservation.lanes);
  holds_[reserved.snapshot] = hold;
  dialog.send(ready, reserved);
  dialog.go(execute_states::holding);
}

void TaskManager::borrow_held(const Dialog& dialog, Query& query) const {
  const auto found = holds_.find(query.request.snapshot);
  const Hold hold = found == holds_.end() ? nullptr : found->second.lock();
  if (!hold || hold->owner != dialog.principal()) throw snapshot_closed();
  for (Reservation& wanted : query.run.reservations) {
    for (const Reservation& held : hold->reservations) {
      const auto is_held = [&](const sql::TableVersion& table) {
        return std::ranges::contains(held.use.tables, table.name, &sql::TableVersion::name);
      };
      if (held.use.node != wanted.use.node || !std::ranges::all_of(wanted.use.tables, is_held)) continue;
      wanted.snapshot = held.snapshot;
      wanted.lanes = 1;
    }
  }
}

}  // namespace aques::agents

#include "agents/task_manager/reservations.hpp"

#include <algorithm>

#include "protocols/catalog.hpp"
#include "protocols/execute.hpp"

namespace aques::agents {

using namespace protocols;

void sort_uses(std::vector<sql::SourceUse>& uses, const std::string& self) {
  std::ranges::sort(
      uses, {}, [&](const sql::SourceUse& use) { return std::tie(use.node.empty() ? self : use.node, use.source); });
}

bool reserve_one(Dialog& dialog, Reservations& reservations, unsigned hops) {
  const auto next = std::ranges::find(reservations, "", &Reservation::snapshot);
  if (next == reservations.end()) return false;
  if (hops >= max_hops) throw Failure("the query has been passed on through too many nodes");
  const sql::SourceUse& use = next->use;
  next->child = dialog.ask(use.node.empty() ? dap_agent(use.source) : std::string(task_manager_agent) + "@" + use.node,
                           snapshot_protocol, standby, Reserve{use.tables, next->lanes, hops + 1});
  return true;
}

void note_reserved(const Dialog& dialog, const Message& message, Reservations& reservations) {
  const auto reserved = message.content<Reserved>();
  const auto asked = std::ranges::find(reservations, dialog.child(), &Reservation::child);
  if (asked == reservations.end() || reserved.snapshot.empty()) throw Failure("a site sent a malformed reservation");
  asked->snapshot = reserved.snapshot;
  asked->lanes = std::clamp(reserved.lanes, 1U, asked->lanes);
}

Failure blame(const sql::SourceUse& use, const Failure& failure, const std::string& source) {
  // A position would be in the fragment's SQL, which is not the user's.
  auto details = nlohmann::json::object();
  const bool is_link = !use.node.empty() && is_gone(failure);
  // A peer that only passes a table on may have lost its own way to it.
  const bool is_relayed = source.contains('@');
  if (is_stale(failure)) {
    details["stale"] = true;
  } else if (use.has_replica || (use.has_detour && (is_link || is_relayed))) {
    details["outage"] = outage_name(use.node, is_link ? "" : source);
  }
  if (!source.empty() && use.node.empty() && is_gone(failure)) {
    return {"source \"" + source + "\" is closed: it has been changed, or the node is stopping", "run the query again",
            details};
  }
  const std::string peer = "peer \"" + use.node + "\"";
  const bool names_it = use.node.empty() || std::string_view(failure.what()).contains(peer);
  return {(names_it ? "" : peer + ": ") + failure.what(), failure.hint(), details};
}

}  // namespace aques::agents

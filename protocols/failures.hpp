#pragma once
// How the engine's errors become `sorry`s.

#include <map>
#include <string>
#include <utility>

#include "dialog/dialog.hpp"

namespace aques::protocols {

/// The exception now being handled, with its hint, its position in the SQL, and whether a schema has changed.
Failure current_failure();

/// Whether the query should be planned again, because a table is not as the catalog had it.
bool is_stale(const Failure& failure);

/// The sites that have failed a query, each with its cause. Another try does without them.
using Outages = std::map<std::string, std::string>;

/// A site's name in Outages: one of this node's sources, the link to a peer, or one source behind that link.
inline std::string outage_name(const std::string& node, const std::string& source = {}) { return node + "/" + source; }

/// Whether the runtime sent it, because the agent or the link to it is gone.
bool is_gone(const Failure& failure);

/// For a fragment whose snapshot has gone. The query can start again.
Failure snapshot_closed();

/// What someone who may not see the tables behind a view is told in the place of an error that could name them.
Failure failure_behind_view();

/// `Dialog::work` for a task that calls the engine or a source.
template <class Task>
Job work(Dialog& dialog, Task task) {
  return dialog.work([task = std::move(task)](Worker& worker) mutable {
    try {
      task(worker);
    } catch (const std::exception&) {
      throw current_failure();
    }
  });
}

}  // namespace aques::protocols

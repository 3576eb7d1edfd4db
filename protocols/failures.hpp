#pragma once
// How the engine's errors become `sorry`s.

#include <utility>

#include "dialog/dialog.hpp"

namespace aques::protocols {

/// The exception now being handled, with its hint, its position in the SQL, and whether a schema has changed.
Failure current_failure();

/// Whether the query should be planned again, because a table is not as the catalog had it.
bool is_stale(const Failure& failure);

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

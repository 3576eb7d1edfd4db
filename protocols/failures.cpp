#include "protocols/failures.hpp"

#include <nlohmann/json.hpp>

#include "sql/error.hpp"

namespace aques::protocols {

Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::exception& exception) {
    const sql::Error error = sql::to_error(exception);
    auto details = nlohmann::json::object();
    if (error.position) details["position"] = *error.position;
    if (dynamic_cast<const sql::SchemaChanged*>(&exception)) details["stale"] = true;
    return {error.what(), error.hint, details};
  }
}

bool is_stale(const Failure& failure) { return failure.details().contains("stale"); }

Failure snapshot_closed() { return {"the query's snapshot has been closed", "run the query again", {{"stale", true}}}; }

Failure failure_behind_view() {
  return Failure("the query failed, and reads a view whose tables you may not see", "the node's log has the cause");
}

bool is_gone(const Failure& failure) { return failure.details().contains("gone"); }

}  // namespace aques::protocols

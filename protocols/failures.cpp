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

}  // namespace aques::protocols

#pragma once
// What a client and the facilitator say to each other in the query protocol.

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "sql/pages/columns.hpp"
#include "sql/parameter.hpp"

namespace aques::sql {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ResultColumn, name, type, origin, time_zone)
void to_json(nlohmann::json& json, const Parameter& parameter);
void from_json(const nlohmann::json& json, Parameter& parameter);
}  // namespace aques::sql

namespace aques::protocols {

/// Pages that a consumer lets be on their way at once, unless it says otherwise.
inline constexpr unsigned default_credits = 4;

/// `evaluate`: a query. Content that is not a JSON object is taken as the SQL, and answered with JSON rows.
struct Evaluate {
  std::string sql;
  std::string rows = "pages";          ///< `pages`, or `json` for an array of objects in each `tell`.
  unsigned credits = default_credits;  ///< `tell`s that may be sent before the first `credit`.
  double timeout_seconds = 0;          ///< 0 for none.
  bool pushdown = true;                ///< False reads whole columns and computes everything here.
  std::string time_zone;       ///< In which times are computed and shown, such as `Asia/Tokyo`. Empty for the node's.
  bool fewest_bytes = false;   ///< Prefer the plan that brings this node the least, however slow it is.
  bool with_plan = false;      ///< Put the plan as it ran in the Totals.
  std::string bound_for;       ///< A peer that the rows will go to. The query fails unless that peer may see them.
  sql::Parameters parameters;  ///< For `$1`, `$2` and so on.
  bool describes = false;      ///< Run nothing: reply with the columns and the parameters' types, and end.

  // For a fragment of a peer's query.
  std::string snapshot;  ///< The one that the peer holds open here.
  unsigned hops = 0;     ///< How many nodes have passed it on.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Evaluate, sql, rows, credits, timeout_seconds, pushdown, time_zone,
                                                fewest_bytes, with_plan, bound_for, snapshot, hops, parameters,
                                                describes)

/// `reply`: comes once, before any rows.
struct Header {
  sql::ResultColumns columns;
  bool is_text = false;  ///< The result is one value to print as it is, such as a plan.
  std::string command;   ///< Such as `INSERT`, for a statement that changed the node's own tables and has no columns.
  std::vector<std::string> parameters;  ///< Their types, if the query was only described.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Header, columns, is_text, command, parameters)

/// `progress`: comes a few times a second while a long query runs.
struct Progress {
  unsigned fragments = 0;
  unsigned fragments_done = 0;
  uint64_t bytes_read = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Progress, fragments, fragments_done, bytes_read)

/// `eos`: the result is whole.
struct Totals {
  uint64_t rows = 0;          ///< Sent or, for a command, written.
  uint64_t source_bytes = 0;  ///< What the sources sent to answer it.
  std::string plan;  ///< If it was asked for: the JSON of EXPLAIN ANALYZE. Empty for one that reads a view over tables
                     ///< that the asker may not see.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Totals, rows, source_bytes, plan)

}  // namespace aques::protocols

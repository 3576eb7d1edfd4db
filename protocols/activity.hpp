#pragma once
// What the facilitator tells of the queries that it leads.

#include "dialog/dialog.hpp"
#include "protocols/json.hpp"

namespace aques::protocols {

/// `ask-one` to the facilitator is told the Activity.
inline constexpr std::string_view activity_protocol = "activity";

struct RunningQuery {
  uint64_t number = 0;  ///< As in the log.
  std::string asker;
  std::string sql;  ///< Its start.
  double seconds = 0;
};
AQUES_JSON(RunningQuery);

/// Only the administrator is told of others' queries, and the counts.
struct Activity {
  std::vector<RunningQuery> running;
  // Since the node started.
  uint64_t answered = 0;
  uint64_t failed = 0;  ///< Or cancelled.
  uint64_t rows = 0;
  uint64_t source_bytes = 0;
  double seconds = 0;
};
AQUES_JSON(Activity);

template <class Facilitator>
constexpr auto activity_answering =
    protocol<Facilitator>(activity_protocol, {{start, ask_one, &Facilitator::report, finish}});

}  // namespace aques::protocols

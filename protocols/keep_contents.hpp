#pragma once
// What clients and keepers say to each other about results that outlive their clients.

#include <limits>
#include <vector>

#include "protocols/query_contents.hpp"

namespace aques::protocols {

/// The language of a page that zstd has compressed.
inline constexpr std::string_view compressed_page_language = "page+zstd";

/// `achieve`: runs a query, and keeps its result.
struct Keep {
  Evaluate query;
  std::string keeper;  ///< The peer that keeps it, or empty for this node. Only the administrator names one.
  /// The query runs at its reader's pace until that leaves, or reads nothing for this long. 0 drains it at once.
  double idle_seconds = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Keep, query, keeper, idle_seconds)

/// `insert`: the messages of a query follow.
struct Deposit {
  std::string sql;
  double idle_seconds = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Deposit, sql, idle_seconds)

/// `stream-all`: some rows of a result. They are answered as a query is, and `eos` counts those that were sent.
struct Fetch {
  std::string id;
  uint64_t from_row = 0;  ///< How many rows to leave out. It is an error if the whole result has fewer.
  uint64_t max_rows = std::numeric_limits<uint64_t>::max();
  bool when_whole = false;  ///< Nothing at all is sent until the query has finished.
  bool compressed = false;
  unsigned credits = default_credits;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Fetch, id, from_row, max_rows, when_whole, compressed, credits)

/// A result, as its owner sees it. Times are in milliseconds since 1970.
struct KeptResult {
  enum class State : uint8_t { running, finished, failed, cancelled };

  std::string id;
  std::string sql;  ///< Its start, if it is very long.
  State state = State::running;
  uint64_t rows = 0;  ///< Those that can be fetched now.
  uint64_t bytes = 0;
  Progress progress;
  Header header;  ///< No columns until the query has begun to answer.
  Totals totals;  ///< Once it has finished.
  int64_t started_ms = 0;
  int64_t ended_ms = 0;  ///< 0 while it runs.
  int64_t expires_ms = 0;
  nlohmann::json failure;  ///< Null, or the content of the `sorry` that a fetch gets.
};
NLOHMANN_JSON_SERIALIZE_ENUM(KeptResult::State, {{KeptResult::State::failed, "failed"},
                                                 {KeptResult::State::cancelled, "cancelled"},
                                                 {KeptResult::State::running, "running"},
                                                 {KeptResult::State::finished, "finished"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KeptResult, id, sql, state, rows, bytes, progress, header, totals,
                                                started_ms, ended_ms, expires_ms, failure)

/// `achieve`, under its own protocol: what the keeper runs by.
struct KeeperSettings {
  double lifetime_seconds = 0;  ///< How long a query may run, and then how long its result stays.
  uint64_t quota_bytes = 0;
  std::vector<std::string> peers;                          ///< Those that may keep results here.
  std::map<std::string, std::vector<std::string>> grants;  ///< Each user's sources.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KeeperSettings, lifetime_seconds, quota_bytes, peers, grants)

}  // namespace aques::protocols

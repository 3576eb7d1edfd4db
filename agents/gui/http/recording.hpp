#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "facilitator/federation.hpp"

namespace aques::http {

/// The messages of one query, whose principal carries `mark`. The router is observed only until that query ends.
class Recording {
 public:
  Recording(Federation& federation, uint16_t mark);

  /// For anyone but the administrator, it lacks the contents that pass between the node's agents, and all that the
  /// registry asks: those may tell of sources that the user has no grant for.
  nlohmann::json describe(bool for_administrator) const;

 private:
  struct Entry {
    TraceEvent event;
    size_t count = 1;
  };
  struct Talk {
    bool by_registry = false;
    std::map<std::string, size_t> repeated;  ///< By performative, the entry that counts pages, credits or progress.
  };

  void note(const TraceEvent& event);
  void end(const char* state);

  uint16_t mark_;
  mutable std::mutex mutex_;
  std::condition_variable_any ended_;
  std::string state_ = "recording";
  std::vector<Entry> entries_;
  std::map<uint64_t, Talk> talks_;
  uint64_t query_talk_ = 0;
  std::jthread observer_;
};

}  // namespace aques::http

#pragma once

#include <atomic>
#include <deque>

#include "agents/gui/http/caller.hpp"
#include "agents/gui/http/recording.hpp"

namespace aques::http {

/// The plan of a query, which does not run.
Response explain_query(const Caller& caller);

/// Starts queries whose results are kept, and holds the recordings of those that asked for one.
class Queries {
 public:
  explicit Queries(Federation& federation) : federation_(federation) {}

  Response start(const Caller& caller);
  Response conversation(const Caller& caller);

 private:
  struct Recorded {
    std::string result;
    std::unique_ptr<Recording> recording;
  };

  Federation& federation_;
  std::atomic<unsigned> recordings_made_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::deque<Recorded>> recorded_;  // By principal, oldest first.
};

}  // namespace aques::http

#pragma once

#include <list>
#include <string>

#include "protocols/activity.hpp"
#include "protocols/query_contents.hpp"

namespace aques::agents {

/// Knows the running queries, counts the others, and logs a line for each as it ends.
class Ledger {
 public:
  struct Entry {
    uint64_t number = 0;
    Principal asker;
    std::string sql;
    Clock::time_point started;
    protocols::Totals totals;
    std::string failure = "its client left";  ///< Empty once it is answered.
  };
  /// A query is running while this is held.
  using Line = std::shared_ptr<Entry>;

  Line open(const Principal& asker, std::string_view sql);
  protocols::Activity activity_for(const Principal& asker) const;

 private:
  void close(std::list<Entry>::iterator entry);

  uint64_t opened_ = 0;
  std::list<Entry> running_;
  protocols::Activity counts_;
};

}  // namespace aques::agents

#pragma once
// Real nodes, joined by links that a test can slow down or cut.

#include "tests/agents/site.hpp"
#include "tests/cli/checks.hpp"
#include "tests/support/relay.hpp"

namespace aques::testing {

/// Makes two nodes peers, with a relay before each.
class Cable {
 public:
  Cable(const TestNode& one, const TestNode& other, double bytes_per_second = 0);

  /// Calls a member of Relay, such as `cut`, on both.
  void each(void (test::Relay::*change)());
  uint64_t bytes_passed() const { return to_one_.bytes_passed() + to_other_.bytes_passed(); }

 private:
  test::Relay to_one_;
  test::Relay to_other_;
};

/// Makes a SQLite file in `folder`, and returns its path.
std::string sqlite_file(const TempFolder& folder, const std::string& name, const std::string& sql);

/// SQL that fills `table` with `columns`, computed from `i`, which runs from `first` up to `end`.
std::string rows_sql(const std::string& table, const std::string& columns, int first, int end);

/// The nodes that the fragments of `plan` were sent to, with `.` for the one that asked, in order and joined by spaces.
std::string nodes_in(const nlohmann::json& plan);

}  // namespace aques::testing

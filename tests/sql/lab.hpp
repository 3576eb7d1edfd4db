#pragma once

#include <memory>
#include <string>

#include "sql/plan.hpp"

namespace aques::testing {

/// Takes queries through the binder, the optimizer and the executor, without agents. The schemas `a`, `b` and `c` of
/// one real DuckDB database are three sources, and that database also gives the right answers.
class Lab {
 public:
  explicit Lab(const std::string& setup);
  ~Lab();

  sql::Plan plan(const std::string& sql);
  /// The rows as text, sorted unless `sql` ends by ordering them.
  std::string answer(const std::string& sql);
  std::string expected(const std::string& sql);
  /// How many rows the sources returned for the last answer.
  uint64_t rows_moved() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aques::testing

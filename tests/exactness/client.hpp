#pragma once

#include <duckdb/common/types/value.hpp>

#include "cli/settings.hpp"

namespace aques::testing {

using Row = std::vector<duckdb::Value>;
using Rows = std::vector<Row>;

/// A node in this process, and a gui agent that asks it queries.
class Client {
 public:
  explicit Client(const cli::Settings& settings);
  ~Client();

  /// Throws std::runtime_error, with the message and the hint, if the query fails.
  Rows ask(const std::string& sql, bool pushdown = true);
  /// The names of the operators that stay on this node, projections aside, from the top and with spaces between.
  std::string local_operators(const std::string& sql);
  /// Runs `sql`, and counts the rows that its fragments return.
  uint64_t rows_moved(const std::string& sql);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// As `1|x;2|NULL`.
std::string text_of(const Rows& rows);

}  // namespace aques::testing

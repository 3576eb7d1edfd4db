#pragma once
// Private to sql/: it includes DuckDB.

#include <duckdb/main/connection.hpp>

#include "sql/catalog/table.hpp"
#include "sql/engine.hpp"
#include "sql/tree.hpp"

namespace aques::sql {

/// The table function through which a plan reads the table at some position of its workspace.
inline constexpr const char* scan_function_name = "aques_scan";
/// `aques_average(sum, count, narrow)` finishes an average exactly as `avg` does.
inline constexpr const char* average_function_name = "aques_average";

/// Adds the two functions above to a new instance.
void register_functions(DuckDB& database);

/// A connection in which one stage of one query works on a plan.
class Workspace {
 public:
  /// An empty `time_zone` is the node's.
  Workspace(const Engine& engine, std::vector<Table> tables, const std::string& time_zone);

  ClientContext& context() const { return *connection_.context; }
  const std::vector<Table>& tables() const { return *tables_; }

  /// The position of the table that `op` reads, if it is a scan of one.
  static std::optional<size_t> scanned(const LogicalOperator& op);
  /// A scan, with table index `index`, of all the columns of `table`, which will be at `position`.
  Node scan(const Table& table, size_t position, idx_t index) const;

  std::string save(const LogicalOperator& tree) const;
  Node load(const std::string& tree) const;
  /// A binder whose new table indexes are not yet used in `tree`.
  shared_ptr<Binder> binder_after(LogicalOperator& tree) const;

 private:
  Connection connection_;
  const std::vector<Table>* tables_;  // Owned by the context, where the scan function finds them.
};

/// Values as text that can travel in JSON, and back.
std::string save_values(const vector<Value>& values);
vector<Value> load_values(const std::string& text);

/// Puts `values` in the place of the parameters in `tree`.
void fill_parameters(LogicalOperator& tree, const vector<Value>& values);

}  // namespace aques::sql

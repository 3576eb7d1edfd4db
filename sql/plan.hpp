#pragma once
// What passes from the parser to the optimizer, and from the optimizer to the task manager.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sql/catalog/table.hpp"
#include "sql/pages/columns.hpp"
#include "sql/parameter.hpp"

namespace aques::sql {

/// What the user wants back.
enum class Mode : uint8_t { rows, explain, explain_analyze };

/// A change to the node's own tables or views.
struct Write {
  std::string command;  ///< Such as `INSERT` or `CREATE VIEW`. Empty for a statement that only reads.
  std::string table;
  std::string sql;
  bool takes_rows = false;   ///< A plan makes the rows of its query, since that reads tables.
  bool is_borrowed = false;  ///< As `Table::is_borrowed`, of those rows.
  ResultColumns columns;     ///< Of those rows, or of a view.
  std::vector<Pin> pins;     ///< Of a view.
  std::string time_zone;     ///< As in Evaluate.
  Parameters parameters;     ///< Of `sql`, where the store binds it.
};

/// A query whose names and types are checked.
struct BoundQuery {
  std::string tree;  ///< DuckDB's logical plan, in base 64. It reads `tables` by position.
  std::vector<Table> tables;
  std::string literals;  ///< The values taken out of `tree`, so that queries of one shape have one tree.
  std::string time_zone;
  ResultColumns columns;
  Mode mode = Mode::rows;
  bool explain_as_json = false;
  Write write;
};

/// SQL that one source or peer runs.
struct Fragment {
  std::string node;  ///< The peer that runs it; empty for this node.
  std::string dialect;
  std::string sql;  ///< With gaps for keys and parts: see write/gaps.hpp.
  ResultColumns columns;
  std::vector<double> distinct;  ///< For each column; 0 where unknown.
  std::vector<TableVersion> tables;
  std::string signature;     ///< Under which the learner keeps its row count.
  bool whole_table = false;  ///< It returns a row for each row of its one table.
  double catalog_rows = 0;   ///< Then, how many the catalog says that there are.
  uint64_t blocks = 0;       ///< Where it can be read in parts, the size of its table.
  std::string part_alias;    ///< And what the SQL calls that table.
};

/// A column of a source's table that keys can restrict.
struct KeyColumn {
  std::string name;
  std::string type;
  std::string sql;
};

/// A way to make one fragment smaller, by sending it the join keys that another has returned.
struct KeyRoute {
  size_t from = 0;
  std::vector<size_t> from_columns;
  size_t to = 0;
  size_t gap = 0;
  std::vector<KeyColumn> columns;
  bool keeps_nulls = false;  ///< NULL matches NULL in this join.

  double keys = 0;        ///< Distinct keys in `from` before it is itself restricted.
  double domain = 0;      ///< So many keys would match every row.
  double table_rows = 0;  ///< Of the table that it restricts.
  bool indexed = false;
};

/// What a fragment is expected to cost when no keys restrict it. Times are in microseconds.
struct Estimate {
  double rows = 0;
  double row_cost = 0;   ///< Of returning one row.
  double scan_cost = 0;  ///< Of finding the rows of its tables.
  double work_cost = 0;  ///< Of its joins, aggregates and sorts.
  double lookup_cost = 0;
  double key_cost = 0;
  double max_keys = 0;
  size_t tables = 1;
  std::string node;
  Audience audience;
  bool is_relayed = false;  ///< Keys sent to `node` would go on to others.
  double row_bytes = 0;
};

/// The use of a key route.
struct KeyUse {
  size_t route = 0;
  bool by_lookup = false;  ///< The keys are few enough to be found through an index.
  bool operator==(const KeyUse&) const = default;
};

/// How a fragment is to be run. It starts when the fragments whose keys it takes have finished.
struct Step {
  std::vector<KeyUse> keys;
  double rows = 0;   ///< Expected, with those keys.
  double share = 1;  ///< The part of its rows that they are expected to leave.
};

/// The choices that can be made again while a query runs, and what they rest on. One entry for each fragment.
struct Schedule {
  std::vector<Estimate> estimates;
  std::vector<Step> steps;
  std::vector<KeyRoute> routes;
};

/// An operator of the root fragment, for EXPLAIN.
struct LocalOperator {
  size_t depth = 0;
  std::string name;
  std::string reason;  ///< Why no source runs it.
};

/// The tables that a query names in one of this node's sources, or at one peer.
struct SourceUse {
  std::string node;
  std::string source;  ///< Empty for a peer.
  std::vector<TableVersion> tables;
  bool has_replica = false;  ///< If it fails, another may stand in for one of its tables.
  bool has_detour = false;   ///< If its link fails, another peer may reach one of them.
};

/// Adds `table` to the entry for its site.
void add_use(std::vector<SourceUse>& uses, const Table& table);

/// What a plan asks of links and processors. This node's name is empty.
struct Demand {
  struct Flow {
    std::string from;
    std::string to;
    double bytes = 0;
  };
  std::vector<Flow> flows;
  std::map<std::string, double> work_seconds;  ///< By node.
};

/// A query cut into fragments, and the root fragment that this node runs on their rows.
struct Plan {
  std::vector<SourceUse> sources;
  std::vector<Fragment> fragments;
  Schedule schedule;
  std::string root;           ///< DuckDB's logical plan, in base 64. Empty if the one fragment's rows are the answer.
  std::vector<size_t> reads;  ///< For each scan in `root`, by its position, the fragment whose rows it gives.
  std::string literals;
  std::vector<LocalOperator> local;
  std::string time_zone;
  double root_rows = 0;  ///< That the root's operators are expected to take in, if no keys are sent.
  Demand demand;         ///< Only where there are several plans to choose from.
  ResultColumns columns;
  Mode mode = Mode::rows;
  bool explain_as_json = false;
};

}  // namespace aques::sql

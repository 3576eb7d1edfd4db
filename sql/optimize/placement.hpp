#pragma once
// Hybrid shipping. Where a table has replicas, or one peer can read what others hold, a query has several plans. The
// task manager picks one when the query starts, by how fast the links and nodes are then.

#include <map>
#include <string>
#include <vector>

#include "sql/optimize/optimizer.hpp"

namespace aques::sql {

/// How one node is doing.
struct Condition {
  double cores = 1;
  double load = 0;                                 ///< Its running queries, and its machine's load average.
  std::map<std::string, double> bytes_per_second;  ///< That reach it from each peer, where measured.
  double round_trip_seconds = 0;                   ///< From the node that asks.
};

/// By node. This one's name is empty.
using Conditions = std::map<std::string, Condition>;

/// How a query may be planned.
struct Wishes {
  bool pushdown = true;
  bool fewest_bytes = false;         ///< Rows that cross a link cost far more than time.
  bool may_move = true;              ///< Its tables may be read by other routes than their first.
  std::vector<std::string> lenders;  ///< The peers that lend their processors.
};

/// The plan that reads each table by its first route, and then any others that may be better.
std::vector<Plan> plan_placements(Optimizer& optimizer, BoundQuery query, const Experience& experience,
                                  const Wishes& wishes);

/// The position of the plan that should end soonest or, with `fewest_bytes`, bring this node the least.
size_t choose_placement(const std::vector<Plan>& plans, const Conditions& conditions, bool fewest_bytes);

}  // namespace aques::sql

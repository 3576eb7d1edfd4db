#pragma once
// Private to sql/: it includes DuckDB.

#include "sql/optimize/planning.hpp"
#include "sql/plan.hpp"

namespace aques::sql {

/// A subplan that has been written as a fragment.
struct Piece {
  Node* place = nullptr;  ///< Where it hangs in the plan.
  vector<ColumnBinding> outputs;
  std::map<idx_t, PlanWriter::Scan> scans;
};

/// Cuts the plan into the largest fragments that sites can run, and a root. Without `pushdown`, into bare scans.
Plan cut_into_fragments(Planning& planning, bool pushdown);

/// The ways in which keys from one of `pieces` can restrict another.
std::vector<KeyRoute> find_key_routes(Planning& planning, const std::vector<Piece>& pieces);

/// What `fragment`, which is `op` at `site`, is expected to cost.
Estimate estimate_cost(Planning& planning, LogicalOperator& op, const Site& site, const Piece& piece);

}  // namespace aques::sql

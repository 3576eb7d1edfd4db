#pragma once
// Private to sql/: it includes DuckDB.

#include <duckdb/planner/binder.hpp>

#include "sql/write/plan_writer.hpp"

namespace aques::sql {

/// Where a fragment runs: one of this node's sources, or a peer.
struct Site {
  std::string node;
  std::string source;  ///< Empty for a peer, which can join its own sources.
  const Dialect* dialect = nullptr;
  bool operator==(const Site&) const = default;
};

/// A subplan that a site can run whole, and how its columns are written there.
struct Reach {
  Site site;
  Terms columns;
};

/// An input that a site runs, below operators that only drop or repeat its rows.
struct SiteInput {
  Node* input = nullptr;
  Reach reach;
  std::vector<LogicalOperator*> path;  ///< Those operators, from the top.
  bool is_optional = false;            ///< They may also make up rows of NULLs for it.
};

/// One query's plan while the optimizer works on it.
class Planning {
 public:
  Planning(const Workspace& workspace, Node tree)
      : workspace(workspace),
        tree(std::move(tree)),
        estimator(workspace.tables()),
        binder(workspace.binder_after(*this->tree)) {}

  /// The site of all the tables in `op`, if they have one.
  std::optional<Site> site_of(LogicalOperator& op) const;
  std::optional<Reach> reach(LogicalOperator& op);
  /// Calls `rewrite` for each operator from `op` down that no site runs, children first.
  void rewrite_local(Node& op, const std::function<void(Node&)>& rewrite);
  /// The largest such input from `top` down that has every column of the tables `needed`.
  std::optional<SiteInput> find_input(Node& top, const TableSet& needed);
  /// Whether a site can compute `expr` from `columns`.
  static bool can_write(const Site& site, const Terms& columns, const Expression& expr);

  idx_t new_index() const { return binder->GenerateTableIndex(); }
  Expr call_aggregate(const std::string& name, vector<Expr> arguments, Expr filter = nullptr,
                      bool distinct = false) const;
  Expr call_scalar(const std::string& name, vector<Expr> arguments) const;
  Expr cast(Expr value, const LogicalType& type) const;
  /// Puts a projection of `values` over `op`, and makes the rest of the plan read them in the place of `replaced`.
  void project_instead(Node& op, const vector<ColumnBinding>& replaced, vector<Expr> values);

  const Workspace& workspace;
  Node tree;
  Estimator estimator;
  shared_ptr<Binder> binder;
};

// The rewrites, in the order that they run. Each keeps the answer, and lets more of the work go to the sources.
void skip_partitions(Planning& planning);
void flatten_subqueries(Planning& planning);
void group_joins_by_site(Planning& planning);
void split_averages(Planning& planning);
void aggregate_early(Planning& planning);
void compute_early(Planning& planning);
void limit_early(Planning& planning);

}  // namespace aques::sql

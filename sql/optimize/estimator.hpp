#pragma once
// Private to sql/: it includes DuckDB.

#include "sql/workspace.hpp"

namespace aques::sql {

/// What is believed of the values of one column of a plan.
struct ColumnFacts {
  double distinct = 0;    ///< In the table that it comes from, before any filter; 0 where unknown.
  double table_rows = 0;  ///< Of that table.
  idx_t table_index = DConstants::INVALID_INDEX;
  double low = 0;
  double high = 0;
  double width_bytes = 0;
  double surviving = 1e30;  ///< No more different values than this are left by the filters and joins so far.

  double present() const { return std::min(domain(), surviving); }
  /// `distinct`, or for want of it the most that it can be.
  double domain() const { return std::max(1.0, distinct > 0 ? distinct : table_rows); }
};

/// Guesses how many rows operators return, from the sources' statistics.
class Estimator {
 public:
  explicit Estimator(const std::vector<Table>& tables) : tables_(tables) {}

  /// At least 1. Also learns the facts of the columns in and below `op`.
  double rows(LogicalOperator& op);
  /// The share of rows, or of pairs of rows, that satisfy all of `predicates`.
  double selectivity(const std::vector<const Expression*>& predicates) const;
  /// How many different values `keys` take together in `rows` rows.
  double groups(const vector<Expr>& keys, double rows) const;
  /// Meaningful once `rows` has seen the operators that make the columns in `expr`.
  ColumnFacts facts(const Expression& expr) const;
  ColumnFacts facts(ColumnBinding binding) const;

  static double rows(const Table& table);
  /// How many of `domain` values are expected among `rows` drawn from them.
  static double distinct_among(double domain, double rows);

 private:
  double scan_rows(LogicalGet& get);
  double join_rows(LogicalJoin& join);
  double aggregate_rows(LogicalAggregate& aggregate);
  double selectivity(const Expression& predicate) const;
  double range_share(const Expression& input, const Expression* low, const Expression* high) const;
  void note_survivors(LogicalOperator& op, double rows);
  void copy_facts(LogicalOperator& from, idx_t index);

  const std::vector<Table>& tables_;
  column_binding_map_t<ColumnFacts> facts_;
  std::map<idx_t, std::pair<LogicalOperator*, double>> ctes_;         // Those in scope, with their rows.
  std::vector<std::pair<const vector<Expr>*, double>> correlations_;  // The enclosing delim joins' keys.
};

}  // namespace aques::sql

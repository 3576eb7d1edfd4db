#pragma once
// Private to sql/: it includes DuckDB.

#include "sql/optimize/estimator.hpp"
#include "sql/write/expression_writer.hpp"

namespace aques::sql {

/// One SELECT being built. Operators are folded into it while SQL's order of clauses allows; then it becomes the
/// subquery of a new one.
struct Select {
  /// The last clause that it has.
  enum class Stage : uint8_t { where, group_by, window, distinct, limit };

  Terms columns;
  std::string from;
  bool from_is_join = false;
  std::vector<std::string> where;
  std::string group_by;
  std::vector<std::string> having;
  std::string order_and_limit;
  Stage stage = Stage::where;
  bool is_distinct = false;
  std::optional<Term> sole_group;  ///< An aggregate, where the SELECT has one row because it has aggregates.
};

/// Writes a subplan whose tables are all at one site as SQL in that site's dialect, or throws Refusal.
class PlanWriter {
 public:
  /// How one of the subplan's tables stands in the SQL.
  struct Scan {
    std::string alias;
    size_t gap = 0;  ///< Where further conditions on its rows can go.
    Terms columns;
  };

  PlanWriter(const Dialect& dialect, const std::vector<Table>& tables, Estimator& estimator)
      : dialect_(dialect), tables_(tables), estimator_(estimator) {}

  Select write(LogicalOperator& op);
  /// Adds to `select` what the dialect has of `predicates`, which will be checked again.
  void narrow(Select& select, const vector<Expr>& predicates);
  /// The whole statement, which returns `columns` of `select`, or one constant if there are none.
  std::string statement(Select select, const vector<ColumnBinding>& columns);

  /// By table index.
  const std::map<idx_t, Scan>& scans() const { return scans_; }

 private:
  // plan_writer.cpp
  Select dispatch(LogicalOperator& op);
  Select scan(LogicalGet& get);
  Select filter(LogicalOperator& op);
  Select project(LogicalProjection& op);
  Select aggregate(LogicalAggregate& op);
  Select window(LogicalWindow& op);
  Select distinct(LogicalDistinct& op);
  Select limit(LogicalOperator& op);
  Select set_operation(LogicalSetOperation& op);
  Select with(LogicalMaterializedCTE& op);

  // join_writer.cpp
  Select join(LogicalOperator& op);
  Select combine(LogicalOperator& op, JoinType type, Select left, Select right);
  Select test_membership(LogicalComparisonJoin& op, Select left, Select right);
  /// A join's conditions as SQL and, where it has comparisons, as those.
  struct Conditions {
    std::vector<std::string> sql;
    std::vector<Comparison> comparisons;
  };
  Conditions join_conditions(LogicalOperator& op, Terms& columns);
  Select correlation(LogicalDelimGet& op);

  // select.cpp
  /// A SELECT with a name, which others can read.
  struct Named {
    std::string name;
    std::vector<Term> columns;
  };
  std::string render(Select select, const std::vector<Term>& outputs);
  Select wrap(Select select);
  Select at_most(Select::Stage stage, Select select);
  Named add_cte(Select select, const vector<ColumnBinding>& columns);
  Select read(const std::string& from, const std::vector<Term>& columns, const vector<ColumnBinding>& bindings);
  static std::vector<Term> terms_of(const Select& select, const vector<ColumnBinding>& columns);
  std::string new_name(char letter) { return letter + std::to_string(++names_); }

  const Dialect& dialect_;
  const std::vector<Table>& tables_;
  Estimator& estimator_;
  std::map<idx_t, Scan> scans_;
  std::vector<std::string> ctes_;  // None of them is correlated, so all stand at the top of the statement.
  std::map<idx_t, Named> users_ctes_;
  struct Correlation {
    Named rows;
    vector<ColumnBinding> bindings;
    const vector<Expr>* keys;
  };
  std::vector<Correlation> correlations_;  // Of the enclosing delim joins.
  size_t names_ = 0;
};

}  // namespace aques::sql

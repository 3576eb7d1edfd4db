#pragma once
// Private to sql/: it includes DuckDB.

#include "sql/catalog/table.hpp"
#include "sql/dialects/dialect.hpp"
#include "sql/tree.hpp"

namespace aques::sql {

/// Thrown where a target cannot compute something exactly as DuckDB does.
struct Refusal {
  std::string reason;
  const LogicalOperator* op = nullptr;  ///< The lowest operator that must stay at home.
};

/// A value as SQL for a target.
struct Term {
  std::string sql;
  LogicalType type;
  bool nullable = true;
  bool is_name = false;     ///< `sql` is just a column's name.
  bool varies = true;       ///< It reads a column.
  bool aggregated = false;  ///< It holds an aggregate of the SELECT that it stands in.
  bool opaque = false;      ///< As in Column.
  std::string bare;         ///< The stored column, where `sql` is more than that and `narrowing` allows its use.
  Narrowing narrowing = Narrowing::none;
  std::string origin;  ///< As in ResultColumn.
  const Value* constant = nullptr;
  int magnitude = 0;  ///< As in Call::Argument.
};

/// Two values, and how they are compared.
struct Comparison {
  ExpressionType type;
  Term left;
  Term right;
};

/// The magnitude of a floating-point column, which may hold any value.
inline constexpr int any_magnitude = 400;

/// How to write each column that is in reach.
using Terms = column_binding_map_t<Term>;

/// `parts` with `separator` between them.
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

/// Writes DuckDB's expressions in a dialect, or throws Refusal.
class ExpressionWriter {
 public:
  ExpressionWriter(const Dialect& dialect, const Terms& columns) : dialect_(dialect), columns_(columns) {}

  Term write(const Expression& expr) const;
  /// `expr` as a condition, with what lets the target use its indexes.
  std::string condition(const Expression& expr) const;
  std::string condition(const Comparison& comparison) const;
  /// A condition that holds at least where `expr` does, if the dialect has one.
  std::optional<std::string> narrowing(const Expression& expr) const;
  /// An aggregate; or, given its `over` clause, a window function.
  Term aggregate(const std::string& name, std::vector<Term> arguments, const LogicalType& result, bool distinct,
                 const Expression* filter, const std::string& over = {}) const;
  Term window(const BoundWindowExpression& window) const;
  /// `value` as a key to group by.
  Term group_key(const Term& value) const;
  /// The keys of an ORDER BY clause.
  std::string sort_keys(const vector<BoundOrderByNode>& orders) const;
  /// Whether `column` can be restricted to a list of keys.
  bool takes_keys(const Term& column) const;
  /// The scalar rule `name` applied to `arguments`.
  Term apply(std::string_view name, const std::vector<Term>& arguments, const LogicalType& result) const;

  std::vector<Term> write_all(const vector<Expr>& expressions) const;

 private:
  struct Extras {
    bool superset = false;
    bool distinct = false;
    std::string over;
  };
  Term apply(const std::vector<Rule>& rules, std::string_view name, const std::vector<Term>& arguments,
             const LogicalType& result, const Extras& extras) const;
  Term constant(const Value& value) const;
  Term compare(ExpressionType type, const Term& left, const Term& right) const;
  Term operation(const BoundOperatorExpression& expr) const;
  Term membership(const BoundOperatorExpression& expr) const;
  /// With `on_bare`, a looser test that can use indexes.
  Term among_keys(const BoundFunctionExpression& call, bool on_bare) const;
  Term choice(const BoundCaseExpression& expr) const;
  /// The looser conditions that can use an index, each followed by AND.
  std::string on_bare_columns(ExpressionType type, const std::vector<Term>& operands) const;
  std::string frame_edge(WindowBoundary edge, const Expr& offset) const;
  void require_type(const LogicalType& type) const;

  const Dialect& dialect_;
  const Terms& columns_;
};

}  // namespace aques::sql

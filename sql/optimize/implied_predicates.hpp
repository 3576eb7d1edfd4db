#pragma once
// Private to sql/. Predicates that follow from those of a query, and that read fewer tables or other ones.

#include "sql/tree.hpp"

namespace aques::sql {

/// The two columns of `predicate`, if it is `column = column`.
std::optional<std::pair<ColumnBinding, ColumnBinding>> equated(const Expression& predicate);

/// Sets of columns that are known to be equal.
class EqualColumns {
 public:
  /// Takes note of `predicate`. False if it equates two columns that were already known to be equal.
  bool add(const Expression& predicate);
  /// A column of `tables` that is the very same value as `column` in every row that is kept.
  std::optional<ColumnBinding> twin_in(const BoundColumnRefExpression& column, const TableSet& tables) const;
  /// From `a = b AND b = c` follows `a = c`.
  vector<Expr> all_equalities() const;
  /// From `a = b` and the `predicate` `a = ?` follows `b = ?`.
  vector<Expr> copies_of(const Expression& predicate) const;

 private:
  ColumnBinding leader(ColumnBinding column) const;

  column_binding_map_t<ColumnBinding> links_;
  std::vector<std::pair<ColumnBinding, LogicalType>> columns_;
};

/// From `(a AND x) OR (b AND y)`, where only a and b read just `tables`, follows `a OR b`. Null if nothing does.
Expr implied_for(const Expression& predicate, const TableSet& tables);

}  // namespace aques::sql

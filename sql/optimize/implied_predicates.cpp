#include "sql/optimize/implied_predicates.hpp"

#include <algorithm>

#include "sql/dialects/dialect.hpp"

namespace aques::sql {
namespace {

/// A column is equated to no more than so many others, lest their pairs grow without bound.
constexpr size_t max_equal_columns = 12;

Expr equality(Expr left, Expr right) {
  return make_uniq<BoundComparisonExpression>(ExpressionType::COMPARE_EQUAL, std::move(left), std::move(right));
}

}  // namespace

std::optional<std::pair<ColumnBinding, ColumnBinding>> equated(const Expression& predicate) {
  if (predicate.GetExpressionType() != ExpressionType::COMPARE_EQUAL) return {};
  const auto left = as_column(*predicate.Cast<BoundComparisonExpression>().left);
  const auto right = as_column(*predicate.Cast<BoundComparisonExpression>().right);
  if (!left || !right || *left == *right) return {};
  return std::pair(*left, *right);
}

ColumnBinding EqualColumns::leader(ColumnBinding column) const {
  for (auto next = links_.find(column); next != links_.end(); next = links_.find(column)) column = next->second;
  return column;
}

bool EqualColumns::add(const Expression& predicate) {
  const auto pair = equated(predicate);
  if (!pair) return true;
  for (const auto& column : {pair->first, pair->second}) {
    if (std::ranges::none_of(columns_, [&](const auto& known) { return known.first == column; })) {
      columns_.emplace_back(column, predicate.Cast<BoundComparisonExpression>().left->return_type);
    }
  }
  const auto left = leader(pair->first);
  const auto right = leader(pair->second);
  return left != right && links_.emplace(left, right).second;
}

std::optional<ColumnBinding> EqualColumns::twin_in(const BoundColumnRefExpression& column,
                                                   const TableSet& tables) const {
  if (tables.contains(column.binding.table_index)) return column.binding;
  if (kind_of(column.return_type) & (kind::floating | kind::interval | kind::other)) return {};  // 0.0 = -0.0
  for (const auto& [other, type] : columns_) {
    if (tables.contains(other.table_index) && leader(other) == leader(column.binding)) return other;
  }
  return {};
}

vector<Expr> EqualColumns::all_equalities() const {
  vector<Expr> found;
  for (auto column = columns_.begin(); column != columns_.end(); ++column) {
    size_t count = 0;
    for (auto other = columns_.begin(); other != column; ++other) {
      if (leader(other->first) != leader(column->first) || ++count > max_equal_columns) continue;
      found.push_back(equality(column_ref(other->second, other->first), column_ref(column->second, column->first)));
    }
  }
  return found;
}

vector<Expr> EqualColumns::copies_of(const Expression& predicate) const {
  vector<Expr> found;
  if (predicate.GetExpressionType() != ExpressionType::COMPARE_EQUAL) return found;
  const auto& comparison = predicate.Cast<BoundComparisonExpression>();
  const auto column = as_column(*comparison.left);
  if (!column || comparison.right->GetExpressionClass() != ExpressionClass::BOUND_PARAMETER) return found;
  for (const auto& [other, type] : columns_) {
    if (other != *column && leader(other) == leader(*column))
      found.push_back(equality(column_ref(type, other), comparison.right->Copy()));
  }
  return found;
}

Expr implied_for(const Expression& predicate, const TableSet& tables) {
  if (covers(tables, tables_read(predicate))) return predicate.Copy();
  if (predicate.GetExpressionClass() != ExpressionClass::BOUND_CONJUNCTION) return nullptr;
  auto result = make_uniq<BoundConjunctionExpression>(predicate.GetExpressionType());
  for (const auto& part : predicate.Cast<BoundConjunctionExpression>().children) {
    if (Expr looser = implied_for(*part, tables)) {
      result->children.push_back(std::move(looser));
    } else if (predicate.GetExpressionType() == ExpressionType::CONJUNCTION_OR) {
      return nullptr;
    }
  }
  if (result->children.size() > 1) return result;
  return result->children.empty() ? nullptr : std::move(result->children[0]);
}

}  // namespace aques::sql

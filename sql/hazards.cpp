#include "sql/hazards.hpp"

#include <algorithm>
#include <array>
#include <duckdb/function/cast_rules.hpp>

namespace aques::sql {
namespace {

constexpr size_t max_expression_parts = 1000;

size_t parts_of(const Expression& expr, const LogicalProjection* projection) {
  if (const auto column = as_column(expr); column && projection && column->table_index == projection->table_index) {
    return parts_of(*projection->expressions[column->column_index], nullptr);
  }
  size_t parts = 1;
  ExpressionIterator::EnumerateChildren(expr, [&](const Expression& part) { parts += parts_of(part, projection); });
  return parts;
}

bool fails_itself(const Expression& expr) {
  if (expr.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    const auto& cast = expr.Cast<BoundCastExpression>();
    const LogicalType& from = cast.child->return_type;
    const bool is_arithmetic = from.IsNumeric() && expr.return_type.IsNumeric() && !expr.return_type.IsIntegral();
    return !cast.try_cast && !is_arithmetic && expr.return_type.id() != LogicalTypeId::VARCHAR &&
           CastRules::ImplicitCast(from, expr.return_type) < 0;
  }
  if (expr.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return false;
  const auto& function = expr.Cast<BoundFunctionExpression>().function;
  return function.errors == FunctionErrors::CAN_THROW_RUNTIME_ERROR &&
         !std::ranges::contains(std::array{"+", "-", "*", "/", "//", "%"}, function.name);
}

}  // namespace

bool may_fail(const Expression& expr) {
  bool found = fails_itself(expr);
  ExpressionIterator::EnumerateChildren(expr, [&](const Expression& part) { found = found || may_fail(part); });
  return found;
}

bool stays_small(const Expression& expr, const LogicalProjection& projection) {
  return parts_of(expr, &projection) <= max_expression_parts;
}

}  // namespace aques::sql

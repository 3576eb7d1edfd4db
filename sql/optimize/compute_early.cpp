// Where `sum(price * (1 - discount))` must run here, and nothing else reads those two columns, their source sends the
// product in their place. It does so for rows that a join will drop too, so this is only for what cannot fail there:
// decimal arithmetic at a database server, whose result is narrowed to DuckDB's type only where it is used.
#include <algorithm>
#include <duckdb/common/types/decimal.hpp>

#include "sql/optimize/planning.hpp"

namespace aques::sql {
namespace {

bool has_product(const Expression& expr) {
  bool found = false;
  ExpressionIterator::VisitExpression<BoundFunctionExpression>(expr, [&](const BoundFunctionExpression& call) {
    found = found || call.function.name == "*" ||
            std::ranges::any_of(call.children, [](const Expr& child) { return has_product(*child); });
  });
  return found;
}

bool is_decimal_arithmetic(const Expression& expr) {
  if (kind_of(expr.return_type) != kind::decimal) return false;
  switch (expr.GetExpressionClass()) {
    case ExpressionClass::BOUND_COLUMN_REF:
    case ExpressionClass::BOUND_CONSTANT: return true;
    case ExpressionClass::BOUND_CAST: {
      const Expression& input = *expr.Cast<BoundCastExpression>().child;
      return widens_exactly({{{input.return_type}}, expr.return_type}) && is_decimal_arithmetic(input);
    }
    case ExpressionClass::BOUND_FUNCTION: {
      const auto& call = expr.Cast<BoundFunctionExpression>();
      // Two factors of at most 18 digits fit in the 38 that are sent.
      const auto is_operand = [](const Expr& child) {
        return is_decimal_arithmetic(*child) && child->return_type.InternalType() != PhysicalType::INT128 &&
               !has_product(*child);
      };
      return std::ranges::contains(std::array{"+", "-", "*"}, call.function.name) &&
             std::ranges::all_of(call.children, is_operand);
    }
    default: return false;
  }
}

/// Whether `expr` reads one of `columns` other than within a copy of `term`.
bool reads_apart(const Expression& expr, const Expression& term, const column_binding_set_t& columns) {
  if (expr.Equals(term)) return false;
  bool found = as_column(expr) && columns.contains(*as_column(expr));
  ExpressionIterator::EnumerateChildren(
      expr, [&](const Expression& part) { found = found || reads_apart(part, term, columns); });
  return found;
}

void try_at_source(Planning& planning, LogicalOperator& aggregate, const Expression& term) {
  const auto columns = columns_read(term);
  auto found = planning.find_input(aggregate.children[0], tables_read(term));
  if (!found || !found->reach.site.dialect->wide_decimals) return;
  auto& [input, reach, path, is_optional] = *found;  // In a row that is made up, the term is NULL either way.
  path.push_back(&aggregate);
  bool saves = true;
  for (auto* op : path)
    for_each_expression(*op, [&](Expr& expr) { saves = saves && !reads_apart(*expr, term, columns); });
  if (!saves) return;

  const auto widest = LogicalType::DECIMAL(Decimal::MAX_WIDTH_DECIMAL, DecimalType::GetScale(term.return_type));
  Expr sent = planning.cast(term.Copy(), widest);
  if (!Planning::can_write(reach.site, reach.columns, *sent)) return;

  const auto replaced = (*input)->GetColumnBindings();
  vector<Expr> values = column_refs(**input);
  values.push_back(std::move(sent));
  // The new column has no binding until the projection has, so it is known meanwhile by one that nothing else uses.
  vector<ColumnBinding> renamed = replaced;
  renamed.emplace_back(planning.new_index(), 0);
  for_each_expression(aggregate, [&](Expr& expr) {
    for_each_part(expr, [&](Expr& part) {
      if (part->Equals(term)) part = planning.cast(column_ref(widest, renamed.back()), term.return_type);
    });
  });
  planning.project_instead(*input, renamed, std::move(values));
}

}  // namespace

void compute_early(Planning& planning) {
  planning.rewrite_local(planning.tree, [&](Node& op) {
    if (op->type != Op::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
    vector<Expr> terms;
    for (auto& call : op->expressions) {
      for_each_part(call, [&](Expr& part) {
        if (is_decimal_arithmetic(*part) && columns_read(*part).size() > 1) terms.push_back(part->Copy());
      });
    }
    for (const auto& term : terms) try_at_source(planning, *op, *term);
  });
}

}  // namespace aques::sql

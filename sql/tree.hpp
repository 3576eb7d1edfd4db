#pragma once
// Private to sql/: DuckDB's logical plans, and the small things that every pass over them needs.

#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_any_join.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_cross_product.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_delim_get.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_materialized_cte.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>
#include <duckdb/planner/operator/logical_window.hpp>

#include <functional>
#include <optional>
#include <set>

namespace aques::sql {

using namespace duckdb;

using Node = unique_ptr<LogicalOperator>;
using Expr = unique_ptr<Expression>;
using Op = LogicalOperatorType;
/// The table indexes of some bindings.
using TableSet = std::set<idx_t>;

/// `expressions` as a list.
template <class... Expressions>
vector<Expr> list_of(Expressions... expressions) {
  vector<Expr> list;
  (list.push_back(std::move(expressions)), ...);
  return list;
}

/// The column that `expr` is, if it is nothing more.
std::optional<ColumnBinding> as_column(const Expression& expr);
Expr column_ref(const LogicalType& type, ColumnBinding binding);
/// A reference to each column that `op` returns.
vector<Expr> column_refs(LogicalOperator& op);

/// Calls `visit` for `op` and every operator below it, children first.
void for_each_operator(LogicalOperator& op, const std::function<void(LogicalOperator&)>& visit);
/// The same, for a `rewrite` that may put another operator in the place of the one that it is given.
void rewrite_upward(Node& op, const std::function<void(Node&)>& rewrite);
/// Calls `visit` for each expression of `op` itself.
void for_each_expression(LogicalOperator& op, const std::function<void(Expr&)>& visit);
/// Calls `visit` for `expr` and every expression within it, innermost first.
void for_each_part(Expr& expr, const std::function<void(Expr&)>& visit);
/// Calls `visit` for each column that `expr` reads.
void for_each_column(const Expression& expr, const std::function<void(const BoundColumnRefExpression&)>& visit);

column_binding_set_t columns_read(const Expression& expr);
TableSet tables_read(const Expression& expr);
TableSet tables_returned(LogicalOperator& op);
bool covers(const TableSet& whole, const TableSet& part);

/// Replaces each reference in `expr` to a column of table `index` with that one of `values`.
void substitute(Expr& expr, idx_t index, const vector<Expr>& values);
/// Makes every operator in `root`, but for those within `except`, read the columns that `moved` gives.
void rebind(LogicalOperator& root, const column_binding_map_t<ColumnBinding>& moved,
            const LogicalOperator* except = nullptr);

/// `parent` with `child` below it.
Node over(Node parent, Node child);
/// `child` with only the rows that satisfy all of `predicates`, which may be none.
Node filtered(Node child, vector<Expr> predicates);
/// A join's conditions as predicates.
vector<Expr> join_predicates(const LogicalOperator& join);
/// Whether `op` is a LogicalJoin of one of the kinds that the rewrites know.
bool is_join(const LogicalOperator& op);
/// Whether the order of the rows of `op` has been asked for.
bool is_ordered(const LogicalOperator& op);
/// Whether `op` returns exactly one row, as an aggregate without groups does.
bool has_one_row(const LogicalOperator& op);
/// Whether `op` is `CASE WHEN count(*) > 1 THEN error(…) ELSE first(x) END`, as a scalar subquery is planned.
bool is_single_value_check(const LogicalOperator& op);

}  // namespace aques::sql

#pragma once
// Private to sql/: it includes DuckDB.

#include <duckdb/parser/query_node.hpp>
#include <duckdb/parser/tableref.hpp>

#include <functional>

namespace aques::sql {

/// What to do with the parts of a parsed query.
struct SyntaxVisitor {
  /// Gets each item of each FROM clause, after what is within it, but no reference to a CTE. May replace it.
  std::function<void(duckdb::unique_ptr<duckdb::TableRef>&)> table = [](auto&) {};
  std::function<void(duckdb::ParsedExpression&)> expression = [](auto&) {};
};

/// Visits all of `query`, subqueries and CTEs too, in an order that is the same for equal queries.
void walk(duckdb::QueryNode& query, const SyntaxVisitor& visitor);

/// Gets an expression after its parts, and may replace it.
using Rewrite = std::function<void(duckdb::unique_ptr<duckdb::ParsedExpression>&)>;

/// Calls `change` for every part of an expression or a query, in subqueries too.
void rewrite_parts(duckdb::unique_ptr<duckdb::ParsedExpression>& expr, const Rewrite& change);
void rewrite_parts(duckdb::QueryNode& query, const Rewrite& change);

}  // namespace aques::sql

#pragma once
// Private to sql/. A query reads its sources and nothing else; the engine's sandbox is only the second fence.

namespace duckdb {
class LogicalOperator;
class QueryNode;
}  // namespace duckdb

namespace aques::sql {

/// Throws Error if `query` calls a function that reads files, settings or DuckDB's own catalog.
void check_access(duckdb::QueryNode& query);

/// The same for the table functions that macros have brought into a bound `tree`.
void check_access(duckdb::LogicalOperator& tree);

}  // namespace aques::sql

#pragma once
// Private to sql/: what a stored view becomes in a query.

#include <duckdb/parser/statement/select_statement.hpp>

#include "sql/catalog/table.hpp"

namespace aques::sql {

/// The query of a view, with its names still in it. A `fenced` one is computed before any condition from outside it.
duckdb::unique_ptr<duckdb::SelectStatement> query_of_view(const Table& view, bool fenced);

/// `rows`, which are those of `table`, with just the columns that it had when `view` was made. One that has since gone
/// or changed its type fails the queries that use it.
duckdb::unique_ptr<duckdb::TableRef> as_pinned(duckdb::unique_ptr<duckdb::TableRef> rows, const Table& table,
                                               const Pin& pin, const Table& view);

/// Whether this part of an expression never fails. One that might would tell of the rows that a view hides.
bool never_fails(const duckdb::ParsedExpression& part);

}  // namespace aques::sql

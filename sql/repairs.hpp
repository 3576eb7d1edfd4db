#pragma once
// Private to sql/ and sources/. DuckDB 1.4.3 runs a few kinds of plan wrongly; these keep clear of them.

namespace duckdb {
class ClientContext;
class DuckDB;
class LogicalOperator;
}  // namespace duckdb

namespace aques::sql {

/// Changes `tree`, whose joins have been given their sides, into an equal plan that runs rightly.
void repair_plan(duckdb::LogicalOperator& tree, duckdb::ClientContext& context);

/// Has a new instance, which is to run SQL text, repair every plan, and compute each function as the root fragment
/// does.
void repair_all_plans(duckdb::DuckDB& database);

}  // namespace aques::sql

#pragma once
// Private to sql/ and sources/: it includes DuckDB. Parameters reach the binder as values, and never as SQL text.

#include <duckdb/planner/expression/bound_parameter_data.hpp>

#include "sql/parameter.hpp"

namespace duckdb {
class ClientContext;
class SQLStatement;
}  // namespace duckdb

namespace aques::sql {

/// The values that `statement` is to be bound with. It is changed to suit them. Throws Error if one is missing, or is
/// none of its type. `context` has a transaction open.
duckdb::case_insensitive_map_t<duckdb::BoundParameterData> parameter_values(duckdb::ClientContext& context,
                                                                            duckdb::SQLStatement& statement,
                                                                            const Parameters& parameters);

/// A query in which the parameters of a write get the types that they would get there. It names the write's table.
duckdb::unique_ptr<duckdb::SQLStatement> query_like(duckdb::unique_ptr<duckdb::SQLStatement> write);

/// Binds `statement` without the values of its parameters.
Signature signature_of(duckdb::ClientContext& context, const duckdb::SQLStatement& statement,
                       const Parameters& parameters);

}  // namespace aques::sql

#pragma once

#include "sources/postgres/connection.hpp"

namespace aques::sources::postgres {

/// The schema whose tables need no schema in their names.
inline constexpr const char* default_schema = "public";

/// The table's name in a FROM clause.
std::string qualified(const sql::TableName& name);

/// Asks for the schema and name of every table that the user may read.
Statement tables_statement();

/// Asks for all that a table's description rests on, statistics aside. It gives no rows if the table is gone.
Statement definition_statement(const sql::TableName& name);
/// The version of the table that has this `definition`.
std::string version_of(const Rows& definition);
/// Whether LOCK TABLE works on a table of this version. It needs a table or view that the user may read in full.
bool lockable(const std::string& version);

/// Describes a table, on a connection that is in a transaction.
sql::Table describe(Connection& connection, const sql::TableName& name, const Options& options,
                    const std::stop_token& stop);

}  // namespace aques::sources::postgres

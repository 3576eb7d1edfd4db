#pragma once

#include "sources/mysql/connection.hpp"

namespace aques::sources::mysql {

/// The table's name in a FROM clause.
std::string qualified(const sql::TableName& name);

/// Asks for the schema and name of every table: of the URL's database, whose schema is empty, or else of them all.
std::string tables_statement();

/// Asks for all that a table's description rests on, statistics aside.
std::string definition_statement(const sql::TableName& name);
/// The version of the table that has this `definition`.
std::string version_of(const Rows& definition);

sql::Table describe(Connection& connection, const sql::TableName& name, const Options& options,
                    const std::stop_token& stop);

}  // namespace aques::sources::mysql

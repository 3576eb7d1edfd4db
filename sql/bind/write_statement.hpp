#pragma once
// Private to sql/ and sources/: the statements that change a node's own tables and views.

#include <duckdb/parser/sql_statement.hpp>
#include <duckdb/parser/statement/select_statement.hpp>

#include "sql/plan.hpp"

namespace aques::sql {

/// The temporary table in which the store has the rows of a write's query.
inline constexpr const char* incoming_table = "aques_incoming";

/// A parsed statement that writes, with its target's name made bare.
struct WriteStatement {
  std::string command;
  std::string table;
  std::string qualifier;            ///< What stood before the name.
  bool needs_table = false;         ///< It is an error if there is none of that name.
  bool only_if_absent = false;      ///< It does nothing if there is one.
  bool has_several_values = false;  ///< It is an INSERT of more than one row of VALUES.
  duckdb::unique_ptr<duckdb::SQLStatement> statement;
  duckdb::unique_ptr<duckdb::SelectStatement>* query = nullptr;  ///< Within `statement`, if it has one.
};

/// Throws Error unless `statement` is CREATE TABLE, CREATE VIEW, INSERT or DROP.
WriteStatement as_write(duckdb::unique_ptr<duckdb::SQLStatement> statement);
WriteStatement parse_write(const std::string& sql);

/// What the store runs for `write`. Rows come from `incoming_table`, and a view is one of its columns' types alone.
WriteStatement statement_for_store(const Write& write);

/// Throws Error if a column that is to be stored has a collation.
void refuse_collation(const std::string& column, const duckdb::LogicalType& type);

}  // namespace aques::sql

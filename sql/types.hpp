#pragma once
// Private to sql/ and sources/: it includes DuckDB.

#include <duckdb/common/types.hpp>

#include "sql/pages/columns.hpp"

namespace aques::sql {

/// The type that `text` names. Throws Error if it names none.
duckdb::LogicalType parse_type(const std::string& text);
/// The text from which `parse_type` makes a type with the same page layout.
std::string type_text(const duckdb::LogicalType& type);
/// The types of a result's columns.
duckdb::vector<duckdb::LogicalType> parse_types(const ResultColumns& columns);

}  // namespace aques::sql

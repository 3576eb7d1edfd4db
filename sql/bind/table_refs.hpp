#pragma once
// Private to sql/. DuckDB's catalog stays empty: a query's names are replaced before it is bound.

#include <vector>

#include "sql/catalog/names.hpp"

namespace duckdb {
class QueryNode;
}

namespace aques::sql {

/// What a query needs of the catalog.
struct CatalogNeeds {
  std::vector<Mention> mentions;
  std::optional<std::string> listed_source;
  bool describes = false;
};

CatalogNeeds catalog_needs(duckdb::QueryNode& query);

/// Puts a scan, or a view's query, in the place of each mention, given what each means, and rows in the place of SHOW
/// TABLES and DESCRIBE. Returns the tables that the scans read by position.
std::vector<Table> replace_names(duckdb::QueryNode& query, const std::vector<Table>& mentioned,
                                 const std::vector<Listed>& listing);

}  // namespace aques::sql

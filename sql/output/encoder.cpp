#include "sql/output/encoder.hpp"

#include <duckdb/main/query_result.hpp>

namespace aques::sql {

duckdb::vector<std::string> distinct_names(const ResultColumns& columns) {
  duckdb::vector<std::string> names;
  for (const auto& column : columns) names.push_back(column.name);
  duckdb::QueryResult::DeduplicateColumns(names);
  return names;
}

}  // namespace aques::sql

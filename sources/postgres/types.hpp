#pragma once

#include <duckdb/common/types.hpp>

#include <optional>

#include "sql/catalog/table.hpp"

namespace aques::sources::postgres {

/// A column's type in PostgreSQL, under any domains.
struct Declaration {
  unsigned type = 0;  ///< The OID; of the elements, for an array.
  int modifier = -1;
  int dimensions = 0;
  bool collated = false;  ///< Whether it has a collation other than the database's.
  std::string labels;     ///< An enum's, as SQL.
  bool utf8 = true;       ///< Whether the database keeps text as UTF-8.
  int seen_scale = 0;     ///< The most digits after the point in a sample, where it `lacks_scale`.
  int seen_whole_digits = 0;
};

/// Whether it is a NUMERIC whose declaration fits no DECIMAL, so that its values must choose one.
bool lacks_scale(const Declaration& declared);

/// How queries see such a column.
sql::Column column_for(const Declaration& declared);
/// The column with the type that the operator chose. Nothing if PostgreSQL has no such type.
std::optional<sql::Column> column_as(const Declaration& declared, const duckdb::LogicalType& type);

}  // namespace aques::sources::postgres

#pragma once

#include <duckdb/common/types.hpp>

#include <optional>

#include "sql/catalog/table.hpp"

namespace aques::sources::mysql {

/// How queries see a column that SHOW FULL COLUMNS gives this type and collation.
sql::Column column_for(const std::string& declared, const std::string& collation);
/// The column with the type that the operator chose. Nothing if MySQL has no such type.
std::optional<sql::Column> column_as(const std::string& declared, const duckdb::LogicalType& type);

}  // namespace aques::sources::mysql

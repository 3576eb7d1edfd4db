#pragma once
// Private to this folder: the catalog's tables and functions, as SQL.

#include <optional>
#include <string>
#include <string_view>

namespace aques::sql::pg {

/// The query that gives the rows of `pg_class`, `information_schema.tables` and so on, if there is such a table.
std::optional<std::string> catalog_table(std::string_view name);

/// The expression that stands for a call of this function. Its arguments are `$1`, `$2` and so on, or `$last`.
std::optional<std::string> catalog_function(std::string_view name);

}  // namespace aques::sql::pg

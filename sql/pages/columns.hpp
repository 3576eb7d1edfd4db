#pragma once

#include <string>
#include <vector>

namespace aques::sql {

/// One column of a result.
struct ResultColumn {
  std::string name;
  std::string type;       ///< A DuckDB type. Fields of a struct that have no name are called v1, v2 and so on.
  std::string origin;     ///< `source.table.column` where the values come straight from one, for error messages.
  std::string time_zone;  ///< In which its TIMESTAMPTZ values are shown, if it has any.
};

using ResultColumns = std::vector<ResultColumn>;

}  // namespace aques::sql

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/pages/columns.hpp"

namespace aques::sql {

/// What a client gives for `$1`, `$2` and so on.
struct Parameter {
  /// A DuckDB type, where `DECIMAL` alone takes the value's own precision. Empty if its place in the query decides.
  std::string type;
  /// As PostgreSQL spells it: a list is `{1,2}`, and bytes are `\x00ff`. Nothing for NULL.
  std::optional<std::string> value;
};

using Parameters = std::vector<Parameter>;

/// What a statement takes and gives.
struct Signature {
  std::vector<std::string> parameters;  ///< Their DuckDB types.
  ResultColumns columns;
};

}  // namespace aques::sql

#pragma once

#include <string>
#include <vector>

#include "sql/postgres_catalog/translation.hpp"

namespace aques::cli {

/// The keywords, sources and tables that begin with `word`, and the columns of the tables that `entry` names.
std::vector<std::string> completions(sql::pg::Inventory& inventory, std::string_view entry, std::string_view word);

}  // namespace aques::cli

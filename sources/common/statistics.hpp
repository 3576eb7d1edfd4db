#pragma once

#include <string>
#include <vector>

#include "sql/catalog/table.hpp"

namespace aques::sources {

/// Gives a number, date or timestamp column the range of `samples`, which are some of its values as text.
void set_range(sql::Column& column, const std::vector<std::string>& samples);

}  // namespace aques::sources

#pragma once

#include <set>

#include "sql/plan.hpp"

namespace aques::sql {

/// Where a fragment is to run without keys, has the root read its rows in the place of every equal fragment's, and
/// chooses the steps again. A CTE or a view that a query names twice leaves such fragments. `views` are the tables
/// that may give other rows each time that they are read, as one that calls `random()` does.
void share_equal_fragments(Plan& plan, const std::set<TableName>& views);

}  // namespace aques::sql

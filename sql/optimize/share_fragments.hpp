#pragma once

#include "sql/plan.hpp"

namespace aques::sql {

/// Where a fragment is to run without keys, has the root read its rows in the place of every equal fragment's, and
/// chooses the steps again. A CTE or a view that a query names twice leaves such fragments.
void share_equal_fragments(Plan& plan);

}  // namespace aques::sql

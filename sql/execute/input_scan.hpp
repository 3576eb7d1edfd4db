#pragma once
// Private to sql/: it includes DuckDB.

#include "sql/execute/input.hpp"
#include "sql/tree.hpp"

namespace aques::sql {

/// An operator that returns the rows of `input` in the place of the scan `get`. While it waits for them it holds no
/// thread, so a query whose source is slow takes nothing from the others.
Node scan_input(LogicalGet& get, std::shared_ptr<Input> input, idx_t expected_rows);

}  // namespace aques::sql

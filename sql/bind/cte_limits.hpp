#pragma once
// DuckDB's parser copies each CTE once for every other in its WITH clause, and again at each level of nesting.

#include <cstddef>
#include <string>

namespace aques::sql {

/// The most CTEs in one WITH clause.
inline constexpr size_t max_ctes = 256;
/// The most tokens in those copies, beyond what a single CTE of the same length would need.
inline constexpr size_t max_copied_tokens = 3'000'000;

/// Throws Error if `sql` is past either limit. It must be called before the text is parsed.
void check_cte_limits(const std::string& sql);

}  // namespace aques::sql

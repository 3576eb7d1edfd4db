#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace aques::agents::keeping {

/// The most results that a node keeps, for all owners together.
inline constexpr size_t max_results = 10'000;
/// How much of its SQL is kept with a result.
inline constexpr size_t max_sql_bytes = size_t{64} << 10;
/// Rows are indexed, and read, in runs of at least this size.
inline constexpr uint64_t min_run_bytes = uint64_t{128} << 10;
/// How far a query that follows its reader may be ahead of it, besides the pages on their way.
inline constexpr uint64_t max_lead_bytes = uint64_t{512} << 10;
/// Pages that may be on their way to the keeper, which may be over a link.
inline constexpr unsigned store_credits = 8;
/// The most pages that may be on their way to a client, whatever credit it gives at first.
inline constexpr unsigned max_fetch_credits = 64;
/// How often a reader that waits for rows is told of progress.
inline constexpr std::chrono::milliseconds progress_interval{250};
/// Longer lifetimes and idle times are taken as this, about 30 years.
inline constexpr double max_seconds = 1e9;

}  // namespace aques::agents::keeping

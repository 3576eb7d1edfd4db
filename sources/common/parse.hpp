#pragma once
// Reads values that a source gives as text. Where DuckDB's casts would round or cut, these give nothing.

#include <duckdb/common/types.hpp>

#include <optional>
#include <string_view>

#include "sources/common/wide.hpp"

namespace aques::sources {

/// A number without an exponent, times 10^scale.
std::optional<Wide> parse_scaled(std::string_view text, int scale);
std::optional<double> parse_double(std::string_view text);
/// An ISO date, time or timestamp as DuckDB's days or microseconds. Without an offset, an instant is in UTC.
std::optional<int64_t> parse_moment(std::string_view text, duckdb::LogicalTypeId type);

/// The least and the greatest count that an integer, decimal or boolean type holds.
std::pair<Wide, Wide> count_range(const duckdb::LogicalType& type);

}  // namespace aques::sources

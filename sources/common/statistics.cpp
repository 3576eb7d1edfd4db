#include "sources/common/statistics.hpp"

#include <duckdb/common/types/value.hpp>

#include <algorithm>
#include <cmath>

#include "sql/types.hpp"

namespace aques::sources {

void set_range(sql::Column& column, const std::vector<std::string>& samples) {
  using duckdb::LogicalType;
  const LogicalType type = sql::parse_type(column.type);
  const bool is_date = type == LogicalType::DATE;
  if (!type.IsNumeric() && !is_date && type != LogicalType::TIMESTAMP && type != LogicalType::TIMESTAMP_TZ) return;
  std::vector<double> points;
  for (const auto& sample : samples) {
    if (sample.empty() || sample.ends_with("infinity") || !duckdb::Value::StringIsValid(sample)) continue;
    duckdb::Value value(sample);
    if (!value.DefaultTryCastAs(type.IsNumeric() ? LogicalType::DOUBLE : type)) continue;
    const double point = type.IsNumeric() ? value.GetValueUnsafe<double>()
                         : is_date        ? value.GetValueUnsafe<int32_t>()
                                          : static_cast<double>(value.GetValueUnsafe<int64_t>());
    if (std::isfinite(point)) points.push_back(point);
  }
  if (points.empty()) return;
  column.low = std::ranges::min(points);
  column.high = std::ranges::max(points);
}

}  // namespace aques::sources

#include "sources/common/parse.hpp"

#include <duckdb/common/types/date.hpp>
#include <duckdb/common/types/decimal.hpp>
#include <duckdb/common/types/interval.hpp>
#include <duckdb/common/types/string_type.hpp>
#include <duckdb/common/types/time.hpp>
#include <duckdb/common/types/timestamp.hpp>

#include <charconv>

namespace aques::sources {

using duckdb::LogicalTypeId;

std::optional<Wide> parse_scaled(std::string_view text, int scale) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text == ".") return {};
  const Wide limit = power_of_ten(max_decimal_digits - 1);
  Wide value = 0;
  bool past_point = false;
  for (const char letter : text) {
    if (letter == '.' && !past_point) {
      past_point = true;
    } else if (past_point && scale == 0) {
      if (letter != '0') return {};
    } else {
      if (letter < '0' || letter > '9' || value >= limit) return {};
      value = value * 10 + (letter - '0');
      if (past_point) --scale;
    }
  }
  for (; scale > 0; --scale) {
    if (value >= limit) return {};
    value *= 10;
  }
  return negative ? -value : value;
}

std::optional<double> parse_double(std::string_view text) {
  double value = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
  if (failure != std::errc{} || end != text.end()) return {};
  return value;
}

std::optional<int64_t> parse_moment(std::string_view text, LogicalTypeId type) {
  duckdb::idx_t end = 0;
  int32_t nanoseconds = 0;
  if (type == LogicalTypeId::TIME) {
    duckdb::dtime_t time;
    if (text.size() < 5 || text[2] != ':' || text.find_first_not_of("0123456789:.") != std::string_view::npos)
      return {};
    if (!duckdb::Time::TryConvertTime(text.data(), text.size(), end, time, false, &nanoseconds)) return {};
    return nanoseconds == 0 && end == text.size() ? std::optional(time.micros) : std::nullopt;
  }
  // DuckDB would take 03-04-24 for a day in the year 3.
  if (text.size() < 8 || text[4] != '-' || text[2] == '-') return {};
  if (constexpr size_t date_bytes = 10; type == LogicalTypeId::DATE && text.size() <= date_bytes) {
    duckdb::date_t date;
    bool special = false;
    const auto result = duckdb::Date::TryConvertDate(text.data(), text.size(), end, date, special, true);
    return result == duckdb::DateCastResult::SUCCESS ? std::optional<int64_t>(date.days) : std::nullopt;
  }
  duckdb::timestamp_t moment;
  duckdb::string_t zone(nullptr, 0);
  bool has_offset = false;
  const auto result =
      duckdb::Timestamp::TryConvertTimestampTZ(text.data(), text.size(), moment, true, has_offset, zone, &nanoseconds);
  if (result != duckdb::TimestampCastResult::SUCCESS || nanoseconds != 0 || !zone.Empty()) return {};
  if (type != LogicalTypeId::DATE) return moment.value;
  if (moment.value % duckdb::Interval::MICROS_PER_DAY != 0) return {};
  return moment.value / duckdb::Interval::MICROS_PER_DAY;
}

std::pair<Wide, Wide> count_range(const duckdb::LogicalType& type) {
  if (type.id() == LogicalTypeId::BOOLEAN) return {0, 1};
  if (type.id() == LogicalTypeId::DECIMAL) {
    const Wide most = power_of_ten(duckdb::DecimalType::GetWidth(type)) - 1;
    return {-most, most};
  }
  const size_t bits = 8 * duckdb::GetTypeIdSize(type.InternalType());
  const Wide most = std::numeric_limits<Wide>::max() >> (8 * sizeof(Wide) - bits);
  if (type.IsUnsigned()) return {0, bits < 8 * sizeof(Wide) ? 2 * most + 1 : most};
  return {-most - 1, most};
}

}  // namespace aques::sources

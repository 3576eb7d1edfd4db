#include "sql/postgres_wire/text_forms.hpp"

#include <unicode/strenum.h>
#include <unicode/timezone.h>

#include <duckdb/common/types/date.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <utility>

#include "sql/catalog/names.hpp"

namespace aques::sql::pg {
namespace {

constexpr int64_t per_second = 1'000'000;
constexpr int64_t per_day = 86'400 * per_second;
constexpr std::string_view spaces = " \t\n\r\v\f";

uint64_t magnitude(int64_t value) { return value < 0 ? -static_cast<uint64_t>(value) : value; }

void append_padded(std::string& out, uint64_t value, size_t width) {
  std::array<char, 24> digits;
  size_t start = digits.size();
  for (; value > 0 || digits.size() - start < width; value /= 10) digits[--start] = static_cast<char>('0' + value % 10);
  out.append(digits.data() + start, digits.size() - start);
}

/// `plain_below` is where PostgreSQL starts to write exponents.
template <class T>
void append_floating(std::string& out, T value, T plain_below) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    return;
  }
  const bool is_plain = value == 0 || (std::abs(value) >= T(1e-4) && std::abs(value) < plain_below);
  std::array<char, 40> text;
  const auto form = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  out.append(text.data(), std::to_chars(text.begin(), text.end(), value, form).ptr - text.data());
}

template <class T>
bool append_if_infinite(std::string& out, T value) {
  if (value != std::numeric_limits<T>::max() && value != -std::numeric_limits<T>::max()) return false;
  out += value > 0 ? "infinity" : "-infinity";
  return true;
}

/// Returns the era, which goes last.
std::string_view append_day(std::string& out, int32_t days) {
  int32_t year = 0;
  int32_t month = 0;
  int32_t day = 0;
  duckdb::Date::Convert(duckdb::date_t(days), year, month, day);
  append_padded(out, year > 0 ? year : 1 - year, 4);
  const auto digit = [](int32_t value) { return static_cast<char>('0' + value); };
  const std::array rest{'-', digit(month / 10), digit(month % 10), '-', digit(day / 10), digit(day % 10)};
  out.append(rest.data(), rest.size());
  return year > 0 ? "" : " BC";
}

void append_clock(std::string& out, uint64_t microseconds) {
  const uint64_t seconds = microseconds / per_second;
  append_padded(out, seconds / 3600, 2);
  append_padded(out += ':', seconds / 60 % 60, 2);
  append_padded(out += ':', seconds % 60, 2);
  if (microseconds % per_second == 0) return;
  append_padded(out += '.', microseconds % per_second, 6);
  out.erase(out.find_last_not_of('0') + 1);
}

std::string narrow(const icu::UnicodeString& wide) {
  std::string text;
  return wide.toUTF8String(text);
}

/// ICU's name for the zone that PostgreSQL calls `name`.
std::string icu_name(const std::string& name) {
  const bool is_posix = same_name(name.substr(0, 3), "UTC") || same_name(name.substr(0, 3), "GMT");
  std::string offset = is_posix ? name.substr(3) : name;
  if (!offset.empty() && offset.find_first_not_of("+-:0123456789") == std::string::npos) {
    const bool is_east = offset.starts_with('-') == (is_posix || offset.contains(':'));
    offset.erase(0, offset.find_first_not_of("+-"));
    if (offset.ends_with(":00")) offset.resize(offset.size() - 3);
    if (offset.contains(':')) return (is_east ? "GMT+" : "GMT-") + offset;
    if (offset.size() == 2 && offset[0] == '0') offset.erase(0, 1);
    return (is_east ? "Etc/GMT-" : "Etc/GMT+") + offset;
  }
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::StringEnumeration> known(icu::TimeZone::createEnumeration(status));
  while (const char* id = known->next(nullptr, status)) {
    if (same_name(id, name)) return id;
  }
  return "";
}

}  // namespace

struct Zone::Rules {
  std::unique_ptr<icu::TimeZone> zone;
};

std::optional<Zone> Zone::named(const std::string& name) {
  Zone result;
  if (same_name(name, "UTC")) return result;
  const std::string id = icu_name(name);
  std::unique_ptr<icu::TimeZone> zone(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(id)));
  if (*zone == icu::TimeZone::getUnknown()) return std::nullopt;
  result.name_ = result.engine_name_ = id;
  if (id.contains(':')) result.name_[3] = id[3] == '+' ? '-' : '+';  // PostgreSQL counts such offsets westward.
  result.rules_ = std::make_shared<Rules>(std::move(zone));
  return result;
}

std::string Zone::local_name() {
  const std::unique_ptr<icu::TimeZone> zone(icu::TimeZone::createDefault());
  icu::UnicodeString id;
  return narrow(zone->getID(id));
}

int32_t Zone::offset_seconds(int64_t microseconds) const {
  if (!rules_) return 0;
  UErrorCode status = U_ZERO_ERROR;
  int32_t standard_ms = 0;
  int32_t summer_ms = 0;
  rules_->zone->getOffset(std::floor(static_cast<double>(microseconds) / 1000), 0, standard_ms, summer_ms, status);
  return (standard_ms + summer_ms) / 1000;
}

void append_integer(std::string& out, int64_t value) {
  std::array<char, 24> text;
  out.append(text.data(), std::to_chars(text.begin(), text.end(), value).ptr - text.data());
}

void append_decimal(std::string& out, int64_t unscaled, unsigned scale) {
  std::array<char, 24> text;
  size_t start = text.size();
  uint64_t rest = magnitude(unscaled);
  for (unsigned place = 0; rest > 0 || place <= scale; ++place, rest /= 10) {
    if (place == scale && scale > 0) text[--start] = '.';
    text[--start] = static_cast<char>('0' + rest % 10);
  }
  if (unscaled < 0) text[--start] = '-';
  out.append(text.data() + start, text.size() - start);
}

void append_real(std::string& out, float value) { append_floating(out, value, 1e6F); }

void append_real(std::string& out, double value) { append_floating(out, value, 1e15); }

void append_bytes(std::string& out, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  out += "\\x";
  for (const unsigned char byte : bytes) (out += digits[byte >> 4]) += digits[byte & 15];
}

void append_date(std::string& out, int32_t days) {
  if (!append_if_infinite(out, days)) out += append_day(out, days);
}

void append_time(std::string& out, int64_t microseconds) { append_clock(out, microseconds); }

void append_offset(std::string& out, int32_t seconds_east) {
  const uint64_t seconds = magnitude(seconds_east);
  append_padded(out += seconds_east < 0 ? '-' : '+', seconds / 3600, 2);
  if (seconds % 3600 != 0) append_padded(out += ':', seconds / 60 % 60, 2);
  if (seconds % 60 != 0) append_padded(out += ':', seconds % 60, 2);
}

void append_timestamp(std::string& out, int64_t microseconds, const Zone* zone) {
  if (append_if_infinite(out, microseconds)) return;
  const int32_t offset = zone == nullptr ? 0 : zone->offset_seconds(microseconds);
  // Two days more keep the time of day positive, whatever the signs of the remainder and the offset.
  const int64_t within = microseconds % per_day + offset * per_second + 2 * per_day;
  const std::string_view era = append_day(out, static_cast<int32_t>(microseconds / per_day + within / per_day - 2));
  append_clock(out += ' ', within % per_day);
  if (zone != nullptr) append_offset(out, offset);
  out += era;
}

void append_interval(std::string& out, int32_t months, int32_t days, int64_t microseconds) {
  const size_t start = out.size();
  bool follows_negative = false;
  const auto begin_part = [&](int64_t value) {
    if (out.size() > start) out += ' ';
    if (value < 0 || follows_negative) out += value < 0 ? '-' : '+';
    follows_negative = value < 0;
  };
  for (const auto& [count, unit] : {std::pair{months / 12, "year"}, {months % 12, "mon"}, {days, "day"}}) {
    if (count == 0) continue;
    begin_part(count);
    out += std::format("{} {}{}", magnitude(count), unit, count == 1 ? "" : "s");
  }
  if (microseconds == 0 && out.size() > start) return;
  begin_part(microseconds);
  append_clock(out, magnitude(microseconds));
}

void append_element(std::string& out, std::string_view text) {
  if (!text.empty() && text.find_first_of("{},\"\\ \t\n\r\v\f") == std::string_view::npos && !same_name(text, "NULL")) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) (out += c == '"' || c == '\\' ? "\\" : "") += c;
  out += '"';
}

std::optional<std::vector<std::optional<std::string>>> parse_array(std::string_view text) {
  if (!text.starts_with('{') || !text.ends_with('}')) return std::nullopt;
  std::vector<std::optional<std::string>> elements;
  if (text.find_first_not_of(spaces, 1) == text.size() - 1) return elements;
  std::string element;
  size_t kept = 0;  // Its length without the bare spaces at its end.
  bool is_bare = true;
  bool in_quotes = false;
  for (size_t at = 1; at < text.size(); ++at) {
    const char c = text[at];
    if (at + 1 == text.size() || (c == ',' && !in_quotes)) {
      element.resize(std::exchange(kept, 0));
      if (in_quotes || (is_bare && element.empty())) return std::nullopt;
      elements.push_back(is_bare && same_name(element, "NULL") ? std::nullopt : std::optional(element));
      element.clear();
      is_bare = true;
    } else if (c == '"') {
      in_quotes = !in_quotes;
      is_bare = false;
    } else if (!in_quotes && (c == '{' || c == '}')) {
      return std::nullopt;
    } else if (!in_quotes && spaces.contains(c)) {
      if (!element.empty()) element += c;
    } else {
      if (c == '\\' && ++at + 1 == text.size()) return std::nullopt;
      is_bare = is_bare && c != '\\';
      kept = (element += text[at]).size();
    }
  }
  return elements;
}

}  // namespace aques::sql::pg

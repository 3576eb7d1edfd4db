#include "sources/files/date_spellings.hpp"

#include <duckdb/function/scalar/strftime_format.hpp>

#include <algorithm>
#include <format>

#include "sources/common/errors.hpp"
#include "sources/common/parse.hpp"
#include "sources/duckdb/instance.hpp"

namespace aques::sources::files {
namespace {

using duckdb::LogicalTypeId;
using Formats = std::vector<std::string>;

constexpr size_t iso_date_bytes = 10;

bool tells_time(std::string_view format) {
  return format.contains("%H") || format.contains("%I") || format.contains("%-H") || format.contains("%-I");
}

std::optional<duckdb::timestamp_t> parse(const DateSpellings::Spelling& spelling, std::string_view text) {
  duckdb::StrpTimeFormat::ParseResult parts;
  duckdb::timestamp_t moment;
  if (!spelling.parser->Parse({text.data(), static_cast<uint32_t>(text.size())}, parts) || parts.is_special) return {};
  // %Y also takes the 24 of 03/04/24.
  if (parts.data[0] < 1000 || !parts.TryToTimestamp(moment)) return {};
  return moment;
}

}  // namespace

DateSpellings::DateSpellings(const std::optional<std::string>& chosen) : chosen_(chosen) {
  std::vector<Formats> dates{
      {"%d/%m/%Y", "%m/%d/%Y"}, {"%d-%m-%Y", "%m-%d-%Y"}, {"%d.%m.%Y", "%m.%d.%Y"}, {"%Y/%m/%d"}, {"%Y.%m.%d"},
      {"%d/%m/%y", "%m/%d/%y"}, {"%d-%m-%y", "%m-%d-%y"}, {"%d.%m.%y", "%m.%d.%y"}};
  if (chosen) dates = {{*chosen}};
  for (const char* format :
       {"%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"}) {
    dates.push_back({format});
  }
  for (const auto& formats : dates) {
    for (const std::string time : {"", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"}) {
      if (!time.empty() && tells_time(formats[0])) break;
      Pair& pair = pairs_.emplace_back();
      for (const auto& date : formats) {
        const auto& spelling =
            pair.emplace_back(date + time, tells_time(date + time), std::make_shared<duckdb::StrpTimeFormat>());
        spelling.parser->format_specifier = spelling.format;
        const std::string problem = duckdb::StrTimeFormat::ParseFormatSpecifier(spelling.format, *spelling.parser);
        if (!problem.empty()) throw sql::Error(problem);
      }
    }
  }
}

bool DateProfile::matches(size_t pair, std::string_view text) {
  const auto& spellings = spellings_->pairs()[pair];
  // 1.2.10 is a version.
  if (spellings[0].format.starts_with("%d.%m.%y") && (text.size() < 8 || text[2] != '.' || text[5] != '.'))
    return false;
  const auto first = parse(spellings.front(), text);
  const auto second = spellings.size() > 1 ? parse(spellings.back(), text) : first;
  if (!first && !second) return false;
  if (!first) orders_.erase(DayOrder::day_first);
  if (!second) orders_.erase(DayOrder::month_first);
  if (first && second && *first != *second && ambiguous_example_.empty()) ambiguous_example_ = text;
  has_time_ |= spellings[0].has_time;
  (spellings[0].format.contains("%z") ? has_offset_ : lacks_offset_) = true;
  return true;
}

bool DateProfile::add(std::string_view text) {
  const auto fits = [&](size_t pair) { return matches(pair, text); };
  const bool is_chosen = spellings_->chosen() && fits(0);
  if (is_chosen) {
    used_.insert(0);
  } else if (parse_moment(text, text.size() > iso_date_bytes ? LogicalTypeId::TIMESTAMP : LogicalTypeId::DATE)) {
    has_iso_ = true;
    has_time_ |= text.size() > iso_date_bytes;
    (text.find_first_of("Z+-U", iso_date_bytes) != std::string_view::npos ? has_offset_ : lacks_offset_) = true;
  } else if (std::ranges::none_of(used_, fits)) {
    size_t pair = 0;
    while (pair < spellings_->pairs().size() && !fits(pair)) ++pair;
    if (pair == spellings_->pairs().size()) return false;
    used_.insert(pair);
  }
  return !(has_offset_ && lacks_offset_);
}

std::optional<DayOrder> DateProfile::certain_order() const {
  return orders_.size() == 1 ? std::optional(*orders_.begin()) : std::nullopt;
}

std::string DateProfile::type() const {
  return has_offset_ ? "TIMESTAMP WITH TIME ZONE" : has_time_ ? "TIMESTAMP" : "DATE";
}

std::string DateProfile::sql(const std::string& column, const std::set<DayOrder>& elsewhere, const std::string& source,
                             const std::string& origin) const {
  if (used_.empty() && !spellings_->chosen()) return column;
  auto order = certain_order();
  if (!order && elsewhere.size() == 1) order = *elsewhere.begin();
  if (orders_.empty() || (!order && !ambiguous_example_.empty())) {
    const auto& pair =
        spellings_->pairs()[*std::ranges::find_if(used_, [&](size_t i) { return spellings_->pairs()[i].size() > 1; })];
    const auto date = [](const std::string& format) { return format.substr(0, format.find(' ')); };
    throw source_error(source,
                       orders_.empty() ? "some dates in " + origin + " have the day first, and some the month"
                                       : std::format("cannot tell whether '{}' in {} has the day or the month first",
                                                     ambiguous_example_, origin),
                       std::format("give the source the option date_format={} or date_format={}", date(pair[0].format),
                                   date(pair[1].format)));
  }
  // Formats with a two-digit year go first, since %Y would take such a year too.
  std::string short_years;
  std::string formats;
  for (const size_t used : used_.empty() ? std::set<size_t>{0} : used_) {
    const auto& pair = spellings_->pairs()[used];
    const std::string& format = (order == DayOrder::month_first ? pair.back() : pair.front()).format;
    (format.contains("%y") ? short_years : formats) += literal(format) + ",";
  }
  std::string parsed = std::format("try_strptime({}, [{}{}])", column, short_years, formats);
  if (!has_iso_) return parsed;
  return std::format("coalesce({}, CASE WHEN {} LIKE '____-%' THEN TRY_CAST({} AS {}) END)", parsed, column, column,
                     type());
}

}  // namespace aques::sources::files

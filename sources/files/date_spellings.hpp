#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace duckdb {
struct StrpTimeFormat;
}

namespace aques::sources::files {

/// Which of 03/04/2024's numbers is the day.
enum class DayOrder : uint8_t { day_first, month_first };

/// The ways, besides ISO's, in which a file may write a date, each with or without a time.
class DateSpellings {
 public:
  /// `chosen` is the operator's format for strptime, which then stands in for all that give the month as a number.
  /// Throws sql::Error if it is malformed.
  explicit DateSpellings(const std::optional<std::string>& chosen);

  struct Spelling {
    std::string format;
    bool has_time;
    std::shared_ptr<duckdb::StrpTimeFormat> parser;
  };
  /// One spelling, or the two that differ only in their `DayOrder`.
  using Pair = std::vector<Spelling>;

  const std::vector<Pair>& pairs() const { return pairs_; }
  const std::optional<std::string>& chosen() const { return chosen_; }

 private:
  std::optional<std::string> chosen_;
  std::vector<Pair> pairs_;
};

/// The spellings that a column's dates use.
class DateProfile {
 public:
  explicit DateProfile(const DateSpellings& spellings) : spellings_(&spellings) {}

  /// False if `text` is no date, or cannot share a column with the earlier ones.
  bool add(std::string_view text);

  /// The order, if the values allow only one.
  std::optional<DayOrder> certain_order() const;
  std::string type() const;
  /// SQL that turns the text `column` into something that casts to `type()`. Throws if neither the values nor
  /// `elsewhere`, the orders of the table's other columns, say which number is the day.
  std::string sql(const std::string& column, const std::set<DayOrder>& elsewhere, const std::string& source,
                  const std::string& origin) const;

 private:
  bool matches(size_t pair, std::string_view text);

  const DateSpellings* spellings_;
  std::set<size_t> used_;
  std::set<DayOrder> orders_{DayOrder::day_first, DayOrder::month_first};
  std::string ambiguous_example_;
  bool has_iso_ = false;
  bool has_time_ = false;
  bool has_offset_ = false;
  bool lacks_offset_ = false;
};

}  // namespace aques::sources::files

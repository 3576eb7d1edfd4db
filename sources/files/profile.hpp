#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "sources/common/options.hpp"
#include "sources/files/date_spellings.hpp"

namespace aques::sources::files {

/// `text` without the spaces around it.
std::string_view trimmed(std::string_view text);
/// Whether `text` is a number, a date or a time in any spelling.
bool is_value(std::string_view text);

/// What the options, or else a table's unambiguous columns, say about its ambiguous ones.
struct Conventions {
  std::set<char> decimal_marks;
  std::set<DayOrder> day_orders;
  bool semicolons = false;  ///< Whether semicolons separate the values, as they do where decimals have commas.
};

/// How to turn a column's text into its type.
struct Conversion {
  std::string type;
  std::string sql;  ///< Gives NULL for text that is not of the type.
};

/// What every value of a text column has in common, and so its type.
class Profile {
 public:
  /// `numbers` is false where the format has its own numbers and booleans, so that text is text.
  Profile(const DateSpellings& dates, bool numbers);

  /// Takes in a value that is not NULL.
  void add(std::string_view text);
  /// Whether more values could change the outcome.
  bool settled() const { return possible_ == 0; }

  /// Whether it has taken in no value but blank ones.
  bool empty() const { return empty_; }

  /// Adds what this column alone makes certain.
  void testify(Conventions& conventions) const;
  /// The conversion of `column`, which is SQL, to the type that fits, or to `wanted`. Throws if values could be read
  /// in two ways; `origin` names the column there.
  Conversion conversion(const std::string& column, const Conventions& conventions,
                        const std::optional<duckdb::LogicalType>& wanted, const std::string& source,
                        const std::string& origin) const;

 private:
  enum Class : uint8_t { boolean = 1, point_number = 2, comma_number = 4, time = 8, moment = 16 };

  /// What the values show if read with one decimal mark.
  struct Numbers {
    bool add(std::string_view text, char mark);
    /// Removes the signs around a number's digits. False if they are not those of an amount in the column's currency.
    bool take_signs(std::string_view& text);
    std::string type() const;

    size_t whole_digits = 0;
    size_t scale = 0;
    bool has_mark = false;
    bool has_groups = false;        ///< Thousands, separated by the other mark.
    bool has_gaps = false;          ///< Thousands, separated by a space.
    bool has_typography = false;    ///< A no-break space or apostrophe between thousands, or a typographic minus.
    bool has_bare = false;          ///< Some number is not in brackets.
    bool has_ledger_minus = false;  ///< Brackets around a number, or a minus after it.
    std::string_view currency;
    bool has_exponent = false;
    bool beyond_double = false;
    bool beyond_bigint = false;
  };

  /// The decimal mark of a column of numbers. 0 if it is better left as text.
  char decimal_mark(const Conventions& conventions, const std::string& source, const std::string& origin) const;

  uint8_t possible_;
  bool empty_ = true;
  bool spaced_ = false;
  Numbers with_point_;
  Numbers with_comma_;
  std::string marked_example_;
  DateProfile dates_;
};

}  // namespace aques::sources::files

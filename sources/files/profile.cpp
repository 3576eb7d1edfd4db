#include "sources/files/profile.hpp"

#include <duckdb/common/string_util.hpp>

#include <algorithm>
#include <format>

#include "sources/common/errors.hpp"
#include "sources/common/parse.hpp"
#include "sql/types.hpp"

namespace aques::sources::files {
namespace {

using duckdb::LogicalTypeId;

bool is_word(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return duckdb::StringUtil::CIEquals(text.data(), text.size(), word.data(), word.size());
  });
}

/// Removes the digits at the start of `text`, and counts them.
size_t take_digits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  text.remove_prefix(count);
  return count;
}

bool take(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

bool take(std::string_view& text, std::string_view letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(letter.size());
  return true;
}

bool take_last(std::string_view& text, std::string_view letter) {
  if (!text.ends_with(letter)) return false;
  text.remove_suffix(letter.size());
  return true;
}

/// Removes a currency's sign from either end of `text`, and returns it.
std::string_view take_currency(std::string_view& text) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  if (text.empty() || (is_digit(text.front()) && is_digit(text.back()))) return {};
  for (const std::string_view sign : {"$", "€", "£", "¥", "₹"}) {
    if (!take(text, sign) && !take_last(text, sign)) continue;
    if (!take(text, "\u00A0")) take_last(text, "\u00A0");
    text = trimmed(text);
    return sign;
  }
  return {};
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

bool is_value(std::string_view text) {
  static const DateSpellings dates({});
  if (text.find_first_of("0123456789") == std::string_view::npos) return false;
  Profile profile(dates, true);
  profile.add(text);
  return !profile.settled() || text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool Profile::Numbers::take_signs(std::string_view& text) {
  has_bare = has_bare || !text.starts_with('(');
  bool is_negative = false;
  const auto take_minus = [&] {
    if (is_negative) return;
    if (take(text, '-')) {
      is_negative = true;
    } else if (take(text, "\u2212")) {
      is_negative = has_typography = true;
    } else if (take_last(text, "-") || (text.ends_with(')') && take(text, '(') && take_last(text, ")"))) {
      is_negative = has_ledger_minus = true;
    }
  };
  take_minus();
  const std::string_view sign = take_currency(text);
  if (sign.empty()) return true;
  take_minus();
  has_typography = true;
  if (currency.empty()) currency = sign;
  return currency == sign;
}

bool Profile::Numbers::add(std::string_view text, char mark) {
  if (!take_signs(text)) return false;
  if (!text.empty() && text[0] > '9') return has_exponent = is_word(text, {"nan", "inf", "infinity"});
  const std::string_view all = text;
  size_t whole = take_digits(text);
  // 007 is a code, as +4930 is a telephone number.
  if (whole > 1 && all[0] == '0') return false;
  const auto take_separator = [&] {
    if (text.empty() || text[0] == mark) return false;
    if (take(text, mark == '.' ? ',' : '.')) return has_groups = true;
    if (take(text, ' ')) return has_gaps = true;
    return (take(text, '\'') || take(text, "\u00A0") || take(text, "\u202F")) && (has_typography = true);
  };
  for (const bool may_group = whole >= 1 && whole <= 3 && all[0] != '0'; take_separator(); whole += 3) {
    if (!may_group || take_digits(text) != 3) return false;
  }
  const bool marked = take(text, mark);
  const size_t fraction = take_digits(text);
  if (whole + fraction == 0) return false;
  if (take(text, 'e') || take(text, 'E')) {
    // 12E345 is more likely a code.
    const bool has_sign = take(text, '-') || take(text, '+');
    const size_t digits = take_digits(text);
    if (digits == 0 || digits > 3 || !(has_sign || marked || (whole == 1 && digits < 3))) return false;
    has_exponent = true;
  }
  has_mark |= marked;
  whole_digits = std::max(whole_digits, whole);
  scale = std::max(scale, fraction);
  // Programs print a DOUBLE with up to 17 digits, but it holds every integer only up to 15.
  if (whole + fraction > 15) {
    const size_t first = all.find_first_of("123456789");
    const size_t last = all.find_last_of("123456789", all.find_first_of("eE"));
    beyond_double |= marked ? first != std::string_view::npos && last - first > 17 : whole > 15;
    beyond_bigint |= whole > 19 || (whole == 19 && all > "9223372036854775807");
  }
  return text.empty();
}

std::string Profile::Numbers::type() const {
  if (has_gaps && !has_mark) return "VARCHAR";                              // 612 345 678 may be a telephone number.
  if (has_ledger_minus && !has_mark && currency.empty()) return "VARCHAR";  // (1) may be a note, and 2- a grade.
  if (has_ledger_minus && !has_bare && currency.empty()) return "VARCHAR";  // (1.1) may number an equation.
  if (!has_mark && !has_exponent && !beyond_bigint) return "BIGINT";
  if (has_exponent || !beyond_double) return "DOUBLE";
  return whole_digits + scale <= max_decimal_digits ? std::format("DECIMAL(38,{})", scale) : "VARCHAR";
}

Profile::Profile(const DateSpellings& dates, bool numbers)
    : possible_(moment | (numbers ? boolean | point_number | comma_number | time : 0)), dates_(dates) {}

void Profile::add(std::string_view text) {
  const std::string_view value = trimmed(text);
  spaced_ |= value.size() != text.size();
  if (value.empty()) return;
  empty_ = false;
  const auto keep = [&](Class kind, auto test) {
    if ((possible_ & kind) != 0 && !test()) possible_ &= static_cast<uint8_t>(~kind);
  };
  keep(boolean, [&] { return is_word(value, {"true", "false"}); });
  keep(point_number, [&] { return with_point_.add(value, '.'); });
  keep(comma_number, [&] { return with_comma_.add(value, ','); });
  keep(time, [&] { return parse_moment(value, LogicalTypeId::TIME).has_value(); });
  keep(moment, [&] { return dates_.add(value); });
  if (marked_example_.empty() && (with_comma_.has_mark || with_comma_.has_groups)) marked_example_ = value;
}

void Profile::testify(Conventions& conventions) const {
  if (possible_ == point_number && with_point_.has_mark) conventions.decimal_marks.insert('.');
  if (possible_ == comma_number && with_comma_.has_mark) conventions.decimal_marks.insert(',');
  if (const auto order = dates_.certain_order(); order && possible_ == moment) conventions.day_orders.insert(*order);
}

char Profile::decimal_mark(const Conventions& conventions, const std::string& source, const std::string& origin) const {
  const char agreed = conventions.decimal_marks.size() == 1 ? *conventions.decimal_marks.begin() : '\0';
  if ((possible_ & comma_number) == 0) return '.';
  // Alone, 10.100.200.250 is no number.
  if ((possible_ & point_number) == 0) return with_comma_.has_mark || agreed == ',' ? ',' : '\0';
  if (marked_example_.empty()) return '.';
  if (agreed != '\0') return agreed;
  const bool has_commas = with_comma_.has_mark;
  if (has_commas == conventions.semicolons) return has_commas ? ',' : '.';
  throw source_error(source,
                     std::format("cannot tell whether '{}' in {} has decimals or thousands", marked_example_, origin),
                     "give the source the option decimal_separator=. or decimal_separator=,");
}

Conversion Profile::conversion(const std::string& column, const Conventions& conventions,
                               const std::optional<duckdb::LogicalType>& wanted, const std::string& source,
                               const std::string& origin) const {
  if (wanted ? *wanted == duckdb::LogicalType::VARCHAR : empty_ || settled()) return {"VARCHAR", column};
  std::string text = spaced_ || settled() ? "trim(" + column + ")" : column;
  std::string type = (possible_ & boolean) != 0 ? "BOOLEAN" : "TIME";
  const bool wants_moment =
      wanted && (wanted->id() == LogicalTypeId::DATE || sql::type_text(*wanted).starts_with("TIMESTAMP"));
  if (wants_moment || (!wanted && (possible_ & moment) != 0)) {
    type = dates_.type();
    text = dates_.sql(text, conventions.day_orders, source, origin);
  } else if ((possible_ & (point_number | comma_number)) != 0) {
    const char mark = decimal_mark(conventions, source, origin);
    const Numbers& numbers = mark == ',' ? with_comma_ : with_point_;
    type = mark == '\0' ? "VARCHAR" : numbers.type();
    if (numbers.has_gaps || numbers.has_typography) text = "translate(" + text + ", '\u2212 ''\u00A0\u202F', '-')";
    if (!numbers.currency.empty()) text = std::format("replace({}, '{}', '')", text, numbers.currency);
    if (numbers.has_ledger_minus) text = "regexp_replace(" + text + R"(, '^\((.*)\)$|^(.*)-$', '-\1\2'))";
    if (numbers.has_groups) text = std::format("replace({}, '{}', '')", text, mark == ',' ? '.' : ',');
    if (mark == ',') text = std::format("replace({}, ',', '.')", text);
  } else if (wanted && wanted->IsNumeric() && conventions.decimal_marks == std::set{','}) {
    text = std::format("replace(replace({}, '.', ''), ',', '.')", text);
  }
  if (wanted) type = sql::type_text(*wanted);
  if (type == "VARCHAR") return {type, column};
  return {type, std::format("TRY_CAST({} AS {})", text, type)};
}

}  // namespace aques::sources::files

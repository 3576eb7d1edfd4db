#include "sources/sqlite/functions.hpp"

#include <algorithm>
#include <span>

#include "sources/common/errors.hpp"
#include "sources/common/parse.hpp"
#include "sources/sqlite/values.hpp"
#include "sql/types.hpp"

namespace aques::sources::sqlite {
namespace {

using Arguments = std::span<sqlite3_value*>;

FunctionState& state_of(sqlite3_context* context) { return *static_cast<FunctionState*>(sqlite3_user_data(context)); }

[[noreturn]] void overflow() {
  throw sql::Error("a number overflows its type", "cast it to a wider one, such as DOUBLE");
}

/// Gives NULL for a NULL argument, and keeps exceptions out of SQLite.
template <void (*body)(sqlite3_context*, Arguments)>
void function(sqlite3_context* context, int count, sqlite3_value** values) {
  const Arguments arguments(values, static_cast<size_t>(count));
  if (std::ranges::contains(arguments, SQLITE_NULL, sqlite3_value_type)) return;
  try {
    body(context, arguments);
  } catch (...) {
    state_of(context).failure = std::current_exception();
    sqlite3_result_error(context, "", 0);
  }
}

void read(sqlite3_context* context, Arguments arguments) {
  const auto type = [&] { return std::string(bytes_of(arguments[1])); };
  const auto* form = static_cast<const Form*>(sqlite3_get_auxdata(context, 1));
  std::unique_ptr<Form> fresh;
  if (form == nullptr) form = (fresh = std::make_unique<Form>(sql::parse_type(type()))).get();
  try {
    form->convert(arguments[0], context);
  } catch (const Unreadable& problem) {
    const std::string& source = state_of(context).source;
    throw unreadable_error(source, {.type = type(), .origin = source + "." + std::string(bytes_of(arguments[2]))},
                           problem);
  }
  if (fresh) sqlite3_set_auxdata(context, 1, fresh.release(), [](void* kept) { delete static_cast<Form*>(kept); });
}

void fits(sqlite3_context* context, Arguments arguments) {
  if (sqlite3_value_type(arguments[0]) != SQLITE_INTEGER) overflow();
  sqlite3_result_value(context, arguments[0]);
}

void wide(sqlite3_context* context, Arguments arguments) {
  give_wide(context, count_of(arguments[0]) * power_of_ten(static_cast<size_t>(sqlite3_value_int(arguments[1]))));
}

void real(sqlite3_context* context, Arguments arguments) {
  sqlite3_result_double(context, parse_double(bytes_of(arguments[0])).value());
}

void suffix(sqlite3_context* context, Arguments arguments) {
  sqlite3_result_int(context, bytes_of(arguments[0]).ends_with(bytes_of(arguments[1])) ? 1 : 0);
}

/// On a mismatch it goes back to the last %, which takes one more character.
void like(sqlite3_context* context, Arguments arguments) {
  const std::string_view text = bytes_of(arguments[0]);
  const std::string_view pattern = bytes_of(arguments[1]);
  const auto after_character = [&](size_t position) {
    ++position;
    while (position < text.size() && (text[position] & 0xC0) == 0x80) ++position;
    return position;
  };
  size_t at = 0;
  size_t wanted = 0;
  std::optional<std::pair<size_t, size_t>> retry;
  while (at < text.size()) {
    if (wanted < pattern.size() && pattern[wanted] == '%') {
      retry = {at, ++wanted};
    } else if (wanted < pattern.size() && (pattern[wanted] == '_' || pattern[wanted] == text[at])) {
      at = pattern[wanted++] == '_' ? after_character(at) : at + 1;
    } else if (retry) {
      retry->first = after_character(retry->first);
      std::tie(at, wanted) = *retry;
    } else {
      return sqlite3_result_int(context, 0);
    }
  }
  sqlite3_result_int(context, pattern.find_first_not_of('%', wanted) == std::string_view::npos ? 1 : 0);
}

/// SQLite aligns it to 8 bytes only.
struct [[gnu::packed]] Sum {
  Wide total;
  int64_t values;
};

/// A window takes a value back out with a `sign` of -1.
template <int sign>
void add(sqlite3_context* context, Arguments arguments) {
  auto* sum = static_cast<Sum*>(sqlite3_aggregate_context(context, sizeof(Sum)));
  if (sum == nullptr) throw std::bad_alloc();
  Wide total = sum->total;
  if (__builtin_add_overflow(total, sign * count_of(arguments[0]), &total)) overflow();
  *sum = {total, sum->values + sign};
}

void total(sqlite3_context* context) {
  const auto* sum = static_cast<const Sum*>(sqlite3_aggregate_context(context, 0));
  if (sum != nullptr && sum->values > 0) give_wide(context, sum->total);
}

}  // namespace

void define_functions(sqlite3* database, FunctionState& state) {
  // Views in the file cannot call them.
  constexpr int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY;
  const auto define = [&](const char* name, int arguments, auto body) {
    sqlite3_create_function(database, name, arguments, flags, &state, body, nullptr, nullptr);
  };
  define("aques_read", 3, function<read>);
  define("aques_fits", 1, function<fits>);
  define("aques_wide", 2, function<wide>);
  define("aques_double", 1, function<real>);
  define("aques_suffix", 2, function<suffix>);
  define("aques_like", 2, function<like>);
  sqlite3_create_window_function(database, "aques_sum", 1, flags, &state, function<add<1>>, total, total,
                                 function<add<-1>>, nullptr);
}

}  // namespace aques::sources::sqlite

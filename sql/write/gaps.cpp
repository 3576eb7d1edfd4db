#include "sql/write/gaps.hpp"

#include <string_view>

namespace aques::sql {
namespace {

std::string gap(char kind, size_t number) { return std::string{'\0', kind} + std::to_string(number) + '\0'; }

/// Calls `fill` at each gap of `kind`, with the text written so far and the text that remains.
template <class Fill>
std::string fill_gaps(std::string_view rest, char kind, Fill fill) {
  std::string done;
  for (size_t start = 0; (start = rest.find('\0')) != std::string_view::npos;) {
    const size_t end = rest.find('\0', start + 1) + 1;
    const std::string_view found = rest.substr(start, end - start);
    done += rest.substr(0, start);
    rest.remove_prefix(end);
    if (found[1] == kind) {
      fill(std::stoul(std::string(found.substr(2))), done, rest);
    } else {
      done += found;
    }
  }
  return done.append(rest);
}

}  // namespace

std::string literal_gap(size_t number) { return gap('L', number); }

std::string condition_gap(size_t number) { return gap('C', number); }

std::string fill_literals(const std::string& sql, const std::function<std::string(size_t)>& text) {
  return fill_gaps(sql, 'L', [&](size_t number, std::string& done, std::string_view&) { done += text(number); });
}

std::string fill_conditions(const std::string& sql, const std::function<std::string(size_t)>& text) {
  constexpr std::string_view conjunction = " AND ";
  constexpr std::string_view clause = " WHERE ";
  return fill_gaps(sql, 'C', [&](size_t number, std::string& done, std::string_view& rest) {
    if (const std::string condition = text(number); !condition.empty()) {
      done += condition;
    } else if (rest.starts_with(conjunction)) {
      rest.remove_prefix(conjunction.size());
    } else {
      done.resize(done.size() - (done.ends_with(clause) ? clause : conjunction).size());
    }
  });
}

}  // namespace aques::sql

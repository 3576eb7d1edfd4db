#include "sql/write/gaps.hpp"

#include <string_view>

#include "sql/packed_keys.hpp"

namespace aques::sql {
namespace {

std::string gap(char kind, const std::string& content) { return std::string{'\0', kind} + content + '\0'; }

/// Calls `fill` at each gap of `kind`, with its content, the text written so far and the text that remains.
template <class Fill>
std::string fill_gaps(std::string_view rest, char kind, Fill fill) {
  std::string done;
  for (size_t start = 0; (start = rest.find('\0')) != std::string_view::npos;) {
    const size_t end = rest.find('\0', start + 1) + 1;
    const std::string_view found = rest.substr(start, end - start);
    done += rest.substr(0, start);
    rest.remove_prefix(end);
    if (found[1] == kind) {
      fill(std::string(found.substr(2, found.size() - 3)), done, rest);
    } else {
      done += found;
    }
  }
  return done.append(rest);
}

}  // namespace

std::string literal_gap(size_t number) { return gap('L', std::to_string(number)); }

std::string keys_gap(const KeysGap& test) {
  return gap('K',
             pack({std::to_string(test.literal), test.indexed ? "indexed" : "", pack(test.columns), pack(test.types)}));
}

std::string condition_gap(size_t number) { return gap('C', std::to_string(number)); }

std::string fill_literals(const std::string& sql, const std::function<std::string(size_t)>& text) {
  return fill_gaps(sql, 'L', [&](const std::string& number, std::string& done, std::string_view&) {
    done += text(std::stoul(number));
  });
}

std::string fill_keys(const std::string& sql, const std::function<std::string(const KeysGap&)>& text) {
  return fill_gaps(sql, 'K', [&](const std::string& content, std::string& done, std::string_view&) {
    const auto fields = unpack(content);
    done += text({std::stoul(fields[0]), !fields[1].empty(), unpack(fields[2]), unpack(fields[3])});
  });
}

std::string fill_conditions(const std::string& sql, const std::function<std::string(size_t)>& text) {
  constexpr std::string_view conjunction = " AND ";
  constexpr std::string_view clause = " WHERE ";
  return fill_gaps(sql, 'C', [&](const std::string& number, std::string& done, std::string_view& rest) {
    if (const std::string condition = text(std::stoul(number)); !condition.empty()) {
      done += condition;
    } else if (rest.starts_with(conjunction)) {
      rest.remove_prefix(conjunction.size());
    } else {
      done.resize(done.size() - (done.ends_with(clause) ? clause : conjunction).size());
    }
  });
}

}  // namespace aques::sql

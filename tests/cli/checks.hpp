#pragma once

#include <doctest/doctest.h>

#include <algorithm>

#include "tests/support/program.hpp"

namespace aques::testing {

/// Checks that a run ended with `status`, printed no result, and that its error's first line names `cause`.
inline void check_refused(const Outcome& outcome, const std::string& cause, int status = 1) {
  INFO(outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out == "");
  CHECK(outcome.err.starts_with("error: "));
  CHECK(outcome.err.substr(0, outcome.err.find('\n')).find(cause) != std::string::npos);
}

/// The same, for an error that must be one line, and at most a hint.
inline void check_refused_in_one_line(const Outcome& outcome, const std::string& cause, int status = 1) {
  check_refused(outcome, cause, status);
  INFO(outcome.err);
  CHECK(std::ranges::count(outcome.err, '\n') == (outcome.err.contains("\nhint: ") ? 2 : 1));
}

/// How many entries a folder has.
inline auto count_entries(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

}  // namespace aques::testing

#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "sql/error.hpp"

namespace aques::cli {

/// The exit statuses other than 0.
inline constexpr int status_failed = 1;
inline constexpr int status_wrong_call = 2;

/// The command line itself is wrong.
struct WrongCall : sql::Error {
  using Error::Error;
  explicit WrongCall(const Error& cause) : Error(cause) {}
};

/// Runs a check of the command line, and makes its failure a WrongCall.
auto checking_call(auto check) {
  try {
    return check();
  } catch (const sql::Error& failure) {
    throw WrongCall(failure);
  }
}

/// A failure as people read it: what went wrong, where in `sql` if it has a position, and the next step.
std::string describe(const std::exception& failure, std::string_view sql = {});

}  // namespace aques::cli

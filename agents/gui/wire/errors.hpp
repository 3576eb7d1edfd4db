#pragma once

#include <exception>
#include <string>

#include "sql/error.hpp"

namespace aques::wire {

/// The SQLSTATE codes that the face itself gives.
namespace code {
inline constexpr const char* warning = "01000";
inline constexpr const char* protocol_violation = "08P01";
inline constexpr const char* not_supported = "0A000";
inline constexpr const char* invalid_text = "22021";
inline constexpr const char* invalid_setting = "22023";
inline constexpr const char* in_transaction = "25001";
inline constexpr const char* read_only = "25006";
inline constexpr const char* no_transaction = "25P01";
inline constexpr const char* failed_transaction = "25P02";
inline constexpr const char* unknown_statement = "26000";
inline constexpr const char* not_authorized = "28000";
inline constexpr const char* wrong_password = "28P01";
inline constexpr const char* unknown_cursor = "34000";
inline constexpr const char* unknown_savepoint = "3B001";
inline constexpr const char* not_permitted = "42501";
inline constexpr const char* syntax = "42601";
inline constexpr const char* duplicate_cursor = "42P03";
inline constexpr const char* duplicate_statement = "42P05";
inline constexpr const char* too_many_clients = "53300";
inline constexpr const char* past_limit = "54000";
inline constexpr const char* wrong_state = "55000";
inline constexpr const char* fixed_setting = "55P02";
inline constexpr const char* cancelled = "57014";
inline constexpr const char* shut_down = "57P01";
inline constexpr const char* idle = "57P05";
}  // namespace code

/// An error as PostgreSQL's clients take it.
struct Refusal : sql::Error {
  Refusal(const char* code, const std::string& message, std::string hint = {})
      : Error(message, std::move(hint)), code(code) {}

  const char* code;
};

/// One after which the connection is closed.
struct Fatal : Refusal {
  using Refusal::Refusal;
};

/// The client has gone, or can be told nothing more.
struct Gone : std::exception {};

/// Any exception, with the code that suits its words.
Refusal to_refusal(const std::exception& exception);

}  // namespace aques::wire

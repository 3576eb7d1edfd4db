#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

#include "sql/catalog/table.hpp"
#include "sql/error.hpp"
#include "sql/pages/columns.hpp"

namespace aques::sources {

/// An error that names its source, on one line.
sql::Error source_error(const std::string& source, std::string_view message, std::string hint = {});

/// Throws if `stop` has fired.
void check(const std::stop_token& stop);

/// Thrown by a decoder, which does not know where the value came from.
struct Unreadable {
  std::string value;
  std::string better_type = "VARCHAR";  ///< One that would read it.
};

/// The error for a value of `column`, with the override that would read it.
sql::Error unreadable_error(const std::string& source, const sql::ResultColumn& column, const Unreadable& problem);

/// The error for an override to a type that the source has no form for.
sql::Error unsupported_override(const sql::TableName& table, const std::string& column, const std::string& type);

/// No connection has come free.
sql::Error busy_error(const std::string& source, size_t connections, std::chrono::seconds waited);

}  // namespace aques::sources

#pragma once

#include <exception>
#include <optional>
#include <stdexcept>
#include <string>

namespace aques::sql {

/// Why a query cannot go on, in words for the person who asked it.
struct Error : std::runtime_error {
  explicit Error(const std::string& message, std::string hint = {}, std::optional<size_t> position = {})
      : std::runtime_error(message), hint(std::move(hint)), position(position) {}

  std::string hint;                ///< The next step, if there is one.
  std::optional<size_t> position;  ///< The byte of the SQL text at fault.
};

/// A table is no longer as the plan knew it. The query can be planned again.
struct SchemaChanged : Error {
  explicit SchemaChanged(const std::string& table)
      : Error("table " + table + " changed while the query was being planned", "run the query again") {}
};

/// Any exception as an Error. DuckDB's lose their JSON wrapping and keep their position and suggestions.
Error to_error(const std::exception& exception);

}  // namespace aques::sql

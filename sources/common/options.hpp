#pragma once

#include <duckdb/common/types.hpp>

#include <array>
#include <chrono>
#include <optional>
#include <span>

#include "sources/source.hpp"

namespace aques::sources {

inline constexpr unsigned default_connect_timeout_seconds = 10;
inline constexpr unsigned default_wait_timeout_seconds = 300;

/// The options of a source that is a server.
inline constexpr std::array<std::string_view, 3> server_options{"password_env", "password_file", "connect_timeout"};

/// A source's options, checked.
class Options {
 public:
  /// Throws if there is an option beyond `known` and those that every source takes.
  Options(const SourceSettings& settings, std::span<const std::string_view> known);

  const std::string& source() const { return source_; }
  std::optional<std::string> text(const std::string& key) const;
  std::optional<bool> flag(const std::string& key) const;
  std::optional<unsigned> number(const std::string& key, unsigned least) const;

  unsigned connections() const { return number("connections", 1).value_or(max_connections_); }
  std::chrono::seconds connect_timeout() const {
    return std::chrono::seconds(number("connect_timeout", 1).value_or(default_connect_timeout_seconds));
  }
  std::chrono::seconds wait_timeout() const {
    return std::chrono::seconds(number("wait_timeout", 1).value_or(default_wait_timeout_seconds));
  }
  /// Read afresh on each call, so that a rotated password needs no restart.
  std::optional<std::string> password() const;

  /// The types that the operator chose for the columns of a table, by position. Throws if an override that names the
  /// table names none of its columns.
  std::map<size_t, duckdb::LogicalType> overrides(const sql::TableName& table,
                                                  const std::vector<std::string>& columns) const;

  /// Throws an error that says what `key` must be.
  [[noreturn]] void reject(const std::string& key, const std::string& expected) const;

 private:
  std::string source_;
  std::map<std::string, std::string> values_;
  unsigned max_connections_;
};

/// The `name` of each of `columns`.
template <class Column>
std::vector<std::string> names_of(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const auto& column : columns) names.push_back(column.name);
  return names;
}

}  // namespace aques::sources

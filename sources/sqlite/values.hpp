#pragma once
// SQLite lets any column hold anything. So each value is checked as it is read, inside the query, and given the form
// that sql/dialects/sqlite.cpp lists for its type.

#include <sqlite3.h>

#include <duckdb/common/types/vector.hpp>

#include "sources/common/wide.hpp"

namespace aques::sources::sqlite {

/// A DuckDB type, as far as SQLite's values go.
class Form {
 public:
  explicit Form(const duckdb::LogicalType& type);

  /// Whether a column can be read as `type`.
  static bool exists(const duckdb::LogicalType& type);

  /// Makes a stored value, in this form, the result of a function. Throws Unreadable if it is not of the type.
  void convert(sqlite3_value* value, sqlite3_context* result) const;
  /// Stores a value that has this form, and returns its size. Throws Unreadable if it does not fit the type.
  size_t store(sqlite3_value* value, duckdb::Vector& vector, duckdb::idx_t row) const;

 private:
  enum class Shape : uint8_t { count, moment, real, text, blob };

  std::optional<Wide> count_in(sqlite3_value* value) const;

  duckdb::LogicalTypeId id_;
  Shape shape_;
  bool wide_ = false;
  int scale_ = 0;
  Wide least_ = INT64_MIN;
  Wide most_ = INT64_MAX;
};

/// The bytes of a text or a blob, or a number as text.
std::string_view bytes_of(sqlite3_value* value);
/// The count in an integer, or in the 16 bytes of a wide number.
Wide count_of(sqlite3_value* value);
/// Makes `count`, as 16 bytes, the result of a function.
void give_wide(sqlite3_context* result, Wide count);

}  // namespace aques::sources::sqlite

#pragma once

#include "sources/common/row_buffer.hpp"

namespace aques::sources::postgres {

/// Turns the messages of a binary COPY into pages. sql/dialects/postgres.cpp lists the form of each type.
class CopyDecoder {
 public:
  CopyDecoder(const std::string& source, const sql::ResultColumns& columns, const sql::PageSink& sink);

  void add(std::string_view message);
  ScanTotals finish() { return rows_.finish(); }
  /// Whether it has met a value that a DECIMAL could not hold.
  bool refused_decimal() const { return refused_decimal_; }

  struct Target;
  using Decode = void (*)(std::string_view bytes, const Target& target, duckdb::idx_t row);
  /// A vector, with what decoding into it needs to know about its type.
  struct Target {
    explicit Target(duckdb::Vector& vector);
    duckdb::Vector* vector;
    Decode decode;
    uint8_t width = 0;
    uint8_t scale = 0;
  };

 private:
  const std::string& source_;
  const sql::ResultColumns& columns_;
  RowBuffer rows_;
  std::vector<Target> targets_;
  bool started_ = false;
  bool refused_decimal_ = false;
};

}  // namespace aques::sources::postgres

#pragma once

#include <span>

#include "sources/common/row_buffer.hpp"

namespace aques::sources::mysql {

/// Turns rows of text into pages. sql/dialects/mysql.cpp lists the form of each type.
class RowDecoder {
 public:
  RowDecoder(const std::string& source, const sql::ResultColumns& columns, const sql::PageSink& sink);

  void add(std::span<char* const> values, const unsigned long* lengths);
  ScanTotals finish() { return rows_.finish(); }

 private:
  /// What an integer or decimal column can hold.
  struct Counts {
    int scale = 0;
    std::pair<Wide, Wide> range;
  };

  void decode(std::string_view text, size_t position);

  const std::string& source_;
  const sql::ResultColumns& columns_;
  RowBuffer rows_;
  std::vector<Counts> counts_;
};

}  // namespace aques::sources::mysql

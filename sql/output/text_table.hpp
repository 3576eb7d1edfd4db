#pragma once

#include <string>
#include <vector>

namespace aques::sql {

/// Lines up rows of text under a heading. Nothing is cut off: a value too wide for its column pushes the rest aside.
class TextTable {
 public:
  /// No column is padded beyond this, so one long value does not widen every row.
  static constexpr size_t max_column_width = 80;

  /// `numeric` marks the columns to set flush right.
  explicit TextTable(const std::vector<std::string>& names, std::vector<bool> numeric = {});

  /// Adds a row that has a value for each column.
  void add(const std::vector<std::string>& row);
  /// The lines for the rows added since the last call, after the heading if this is the first.
  std::string take();

 private:
  struct Cell {
    std::string text;
    size_t width;
  };

  std::vector<bool> numeric_;
  std::vector<size_t> widths_;
  std::vector<Cell> cells_;
  bool needs_rule_ = true;
};

}  // namespace aques::sql

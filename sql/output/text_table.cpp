#include "sql/output/text_table.hpp"

#include <algorithm>
#include <utility>

#include "sql/output/printable.hpp"

namespace aques::sql {

TextTable::TextTable(const std::vector<std::string>& names, std::vector<bool> numeric)
    : numeric_(std::move(numeric)), widths_(names.size()) {
  numeric_.resize(names.size());
  add(names);
}

void TextTable::add(const std::vector<std::string>& row) {
  for (size_t column = 0; column < widths_.size(); ++column) {
    std::string text = printable(row[column]);
    const size_t width = display_width(text);
    widths_[column] = std::max(widths_[column], std::min(width, max_column_width));
    cells_.push_back({std::move(text), width});
  }
}

std::string TextTable::take() {
  std::string out;
  size_t column = 0;
  for (const Cell& cell : cells_) {
    const size_t padding = widths_[column] - std::min(cell.width, widths_[column]);
    if (numeric_[column]) out.append(padding, ' ');
    out += cell.text;
    if (column + 1 < widths_.size()) {
      out.append(numeric_[column++] ? 0 : padding, ' ') += " | ";
      continue;
    }
    column = 0;
    out += '\n';
    if (std::exchange(needs_rule_, false)) {
      for (size_t i = 0; i < widths_.size(); ++i) out.append(i == 0 ? "" : "-+-").append(widths_[i], '-');
      out += '\n';
    }
  }
  cells_.clear();
  return out;
}

}  // namespace aques::sql

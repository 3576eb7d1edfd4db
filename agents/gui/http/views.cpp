#include "agents/gui/http/views.hpp"

#include "agents/gui/http/limits.hpp"

namespace aques::http {
namespace {

std::string cut(std::string_view value, size_t width) {
  if (width == 0 || value.size() <= width) return std::string(value);
  while (width > 0 && (value[width] & 0xc0) == 0x80) --width;
  return std::string(value.substr(0, width)) + "…";
}

}  // namespace

void RowsView::add(std::string_view page) {
  cells_->add(page, [&](auto values) {
    if (bytes_ > max_rows_bytes) throw Full();
    auto& row = rows.emplace_back(nlohmann::json::array());
    for (const auto& value : values) {
      const std::string text = cut(value.value_or(""), width_);
      bytes_ += text.size() + sizeof(nlohmann::json);
      row.push_back(value ? nlohmann::json(text) : nlohmann::json());
    }
  });
}

}  // namespace aques::http

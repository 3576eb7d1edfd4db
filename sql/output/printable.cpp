#include "sql/output/printable.hpp"

#include <algorithm>
#include <format>

namespace aques::sql {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// Moves the first byte of `text` to `out`, or its first character as an escape if that controls a terminal.
void move_first(std::string_view& text, std::string& out, std::string_view kept) {
  const auto byte = [&](size_t at) -> unsigned { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0; };
  const unsigned wide = byte(0) == 0xe2 && byte(2) >= 0x80 ? 0x2000 | (byte(1) & 0x3f) << 6 | (byte(2) & 0x3f) : 0;
  size_t length = 1;
  if ((byte(0) < 0x20 || byte(0) == 0x7f) && !kept.contains(text[0])) {
    const size_t named = std::string_view("\n\r\t").find(text[0]);
    out += named == std::string_view::npos ? std::format("\\x{:02x}", byte(0)) : std::string{'\\', "nrt"[named]};
  } else if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) <= 0x9f) {
    out += std::format("\\u{:04x}", byte(1));
    length = 2;
  } else if ((wide >= 0x2028 && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069)) {
    out += std::format("\\u{:04x}", wide);
    length = 3;
  } else {
    out += text[0];
  }
  text.remove_prefix(length);
}

std::string escape(std::string_view text, std::string_view kept) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string out;
  while (!text.empty()) move_first(text, out, kept);
  return out;
}

}  // namespace

std::string printable(std::string_view text) { return escape(text, ""); }

std::string printable_lines(std::string_view text) { return escape(text, "\n\t"); }

size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  // The standard library knows characters' widths, but shows them only in how much it pads.
  const size_t padded_width = text.size();
  return padded_width - (std::formatted_size("{:{}}", text, padded_width) - text.size());
}

}  // namespace aques::sql

#pragma once
// Text from a source or a peer must not be able to steer the terminal that shows it.

#include <string>
#include <string_view>

namespace aques::sql {

/// `text` on one line, with control characters and direction overrides spelled as escapes.
std::string printable(std::string_view text);
/// Likewise, but line feeds and tabs stay.
std::string printable_lines(std::string_view text);
/// The terminal columns that printable text takes.
size_t display_width(std::string_view text);

}  // namespace aques::sql

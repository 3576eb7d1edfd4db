#pragma once

#include <cstddef>

namespace aques {

/// The longest address: an agent's name, with `@node` if it is remote.
inline constexpr std::size_t max_address_bytes = 127;
/// The longest name of a performative, protocol, language or principal.
inline constexpr std::size_t max_word_bytes = 63;
/// The most that a message's content and further parameters hold together.
inline constexpr std::size_t max_content_bytes = std::size_t{16} << 20;
/// The longest message in text form.
inline constexpr std::size_t max_text_bytes = std::size_t{4} << 20;
/// The deepest nesting of lists in the text form, and of JSON in a content.
inline constexpr std::size_t max_nesting = 256;

}  // namespace aques

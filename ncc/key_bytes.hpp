#pragma once

#include <array>
#include <string>
#include <string_view>

namespace aques {

/// A key as ZeroMQ takes it.
using KeyBytes = std::array<unsigned char, 32>;

/// Throws Failure if the text is no key.
KeyBytes key_bytes(std::string_view text);
/// In lower case.
std::string key_text(const KeyBytes& key);

}  // namespace aques

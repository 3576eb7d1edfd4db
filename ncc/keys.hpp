#pragma once

#include <string>
#include <string_view>

namespace aques {

/// A node's CURVE keys, each as 64 hexadecimal digits, which are safe in a shell, a URL and JSON.
struct KeyPair {
  std::string public_key;
  std::string secret_key;

  /// Makes a new pair.
  static KeyPair generate();
  /// Derives the public key. Throws Failure if the text is no key.
  static KeyPair from_secret(std::string_view secret_key);
};

/// Whether the text has the form of a key.
bool is_key(std::string_view text);

}  // namespace aques

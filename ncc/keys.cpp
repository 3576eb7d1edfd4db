#include "ncc/keys.hpp"

#include <sodium.h>

#include <algorithm>

#include "kqml/failure.hpp"
#include "ncc/key_bytes.hpp"

namespace aques {
namespace {

void start_sodium() {
  if (sodium_init() < 0) throw Failure("cannot start libsodium");
}

}  // namespace

bool is_key(std::string_view text) {
  return text.size() == 2 * KeyBytes().size() &&
         std::ranges::all_of(text, [](char c) { return std::isxdigit(static_cast<unsigned char>(c)) != 0; });
}

KeyBytes key_bytes(std::string_view text) {
  if (!is_key(text)) throw Failure("a key must be 64 hexadecimal digits");
  KeyBytes key{};
  sodium_hex2bin(key.data(), key.size(), text.data(), text.size(), nullptr, nullptr, nullptr);
  return key;
}

std::string key_text(const KeyBytes& key) {
  std::array<char, 2 * KeyBytes().size() + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), key.data(), key.size());
}

KeyPair KeyPair::generate() {
  start_sodium();
  KeyBytes secret{};
  randombytes_buf(secret.data(), secret.size());
  return from_secret(key_text(secret));
}

KeyPair KeyPair::from_secret(std::string_view secret_key) {
  start_sodium();
  const KeyBytes secret = key_bytes(secret_key);
  KeyBytes derived{};
  crypto_scalarmult_base(derived.data(), secret.data());
  return {key_text(derived), key_text(secret)};
}

}  // namespace aques

#pragma once
// The few cryptographic steps that logins need, from OpenSSL and libsodium. Bytes travel in strings.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace aques::access {

/// Bytes that nobody can guess.
std::string random_bytes(size_t count);
/// Compares in a time that does not tell where they differ.
bool same_secret(std::string_view left, std::string_view right);

std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
std::string pbkdf2_sha256(std::string_view password, std::string_view salt, unsigned iterations);

std::string to_base64(std::string_view bytes);
/// Nothing if `text` is not base64.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace aques::access

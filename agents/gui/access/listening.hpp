#pragma once
// Where a face listens, and the certificate that it needs beyond loopback.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace aques::access {

/// Two PEM files.
struct Certificate {
  std::filesystem::path chain;
  std::filesystem::path key;
};

/// One listener's place.
struct Listening {
  std::string host = "127.0.0.1";  ///< A name or an address, without brackets.
  uint16_t port = 0;
  std::optional<Certificate> certificate;  ///< Always there beyond loopback.
  std::vector<std::string> names;          ///< The hosts by which clients may call it, the best first.

  /// `host:port` as a client would write it.
  std::string address() const;
};

/// Whether only this machine can reach a listener on `host`.
bool is_loopback(const std::string& host);

/// The self-signed certificate in `folder`. It is made anew if it is missing, about to expire, or lacks one of `names`.
Certificate own_certificate(const std::filesystem::path& folder, const std::vector<std::string>& names);

}  // namespace aques::access

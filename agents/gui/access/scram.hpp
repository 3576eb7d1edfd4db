#pragma once
// SCRAM-SHA-256 (RFC 5802 and 7677): a client proves that it knows a password, which the node never stores.

#include <optional>
#include <string>
#include <string_view>

namespace aques::access {

inline constexpr unsigned scram_iterations = 4096;
inline constexpr size_t scram_salt_bytes = 16;
inline constexpr size_t max_password_bytes = 1024;

/// What is stored in the place of a password.
struct Verifier {
  unsigned iterations = scram_iterations;
  std::string salt;
  std::string stored_key;
  std::string server_key;

  /// With a fresh salt.
  static Verifier of(std::string_view password);
  /// Reads what `text` wrote. Nothing if it is malformed.
  static std::optional<Verifier> parse(std::string_view text);
  /// `SCRAM-SHA-256$iterations:salt$stored key:server key`, as PostgreSQL stores it.
  std::string text() const;

  bool accepts(std::string_view password) const;
  bool operator==(const Verifier&) const = default;
};

/// The server's side of one exchange. Each step returns its answer, or nothing if the client has failed.
class ScramExchange {
 public:
  /// `channel` is the hash of the certificate, if the client was offered binding to it, or else empty.
  ScramExchange(Verifier verifier, std::string channel)
      : verifier_(std::move(verifier)), channel_(std::move(channel)) {}

  /// `binds` says that the client chose SCRAM-SHA-256-PLUS.
  std::optional<std::string> challenge(std::string_view client_first, bool binds);
  std::optional<std::string> conclude(std::string_view client_final) const;

 private:
  Verifier verifier_;
  std::string channel_;
  std::string expected_;    // The client's last message, up to its proof.
  std::string transcript_;  // What both sides sign.
};

}  // namespace aques::access

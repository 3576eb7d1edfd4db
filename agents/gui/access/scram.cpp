#include "agents/gui/access/scram.hpp"

#include <unicode/unistr.h>
#include <unicode/usprep.h>

#include <algorithm>
#include <charconv>
#include <format>
#include <functional>

#include "agents/gui/access/secrets.hpp"

namespace aques::access {
namespace {

constexpr std::string_view mechanism = "SCRAM-SHA-256";
constexpr size_t key_bytes = 32;
constexpr size_t nonce_bytes = 18;
constexpr int max_normalized_growth = 18;

/// SASLprep, as clients apply it. Like them, it leaves alone a password that the profile forbids.
std::string normalized(std::string_view password) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUStringPrepProfilePointer profile(usprep_openByType(USPREP_RFC4013_SASLPREP, &status));
  const auto wide = icu::UnicodeString::fromUTF8(password);
  std::u16string prepared(static_cast<size_t>(wide.length()) * max_normalized_growth, u'\0');
  const int length = usprep_prepare(profile.getAlias(), wide.getBuffer(), wide.length(), prepared.data(),
                                    static_cast<int>(prepared.size()), USPREP_DEFAULT, nullptr, &status);
  if (status > U_ZERO_ERROR || length == 0) return std::string(password);
  std::string narrow;
  return icu::UnicodeString(prepared.data(), length).toUTF8String(narrow);
}

Verifier derive(std::string_view password, const std::string& salt, unsigned iterations) {
  const std::string salted = pbkdf2_sha256(normalized(password), salt, iterations);
  return {iterations, salt, sha256(hmac_sha256(salted, "Client Key")), hmac_sha256(salted, "Server Key")};
}

/// Removes from `text` all up to `separator`, and returns what came before that.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

}  // namespace

Verifier Verifier::of(std::string_view password) {
  return derive(password, random_bytes(scram_salt_bytes), scram_iterations);
}

std::optional<Verifier> Verifier::parse(std::string_view text) {
  if (take_until(text, '$') != mechanism) return std::nullopt;
  Verifier verifier{.iterations = 0};
  const std::string_view count = take_until(text, ':');
  std::from_chars(count.begin(), count.end(), verifier.iterations);
  verifier.salt = from_base64(take_until(text, '$')).value_or("");
  verifier.stored_key = from_base64(take_until(text, ':')).value_or("");
  verifier.server_key = from_base64(text).value_or("");
  const bool is_whole = verifier.iterations > 0 && !verifier.salt.empty() && verifier.stored_key.size() == key_bytes &&
                        verifier.server_key.size() == key_bytes;
  return is_whole ? std::optional(verifier) : std::nullopt;
}

std::string Verifier::text() const {
  return std::format("{}${}:{}${}:{}", mechanism, iterations, to_base64(salt), to_base64(stored_key),
                     to_base64(server_key));
}

bool Verifier::accepts(std::string_view password) const {
  return password.size() <= max_password_bytes &&
         same_secret(derive(password, salt, iterations).stored_key, stored_key);
}

std::optional<std::string> ScramExchange::challenge(std::string_view client_first, bool binds) {
  const std::string_view binding = take_until(client_first, ',');
  // "y" says that the client would bind but was offered nothing: if it was, someone in between removed the offer.
  const bool agrees = binds ? binding == "p=tls-server-end-point" && !channel_.empty()
                            : binding == "n" || (binding == "y" && channel_.empty());
  if (!agrees || !take_until(client_first, ',').empty()) return std::nullopt;
  const std::string_view bare = client_first;
  if (!take_until(client_first, ',').starts_with("n=")) return std::nullopt;
  const std::string_view client_nonce = take_until(client_first, ',');
  if (!client_nonce.starts_with("r=")) return std::nullopt;

  const std::string nonce = std::string(client_nonce) + to_base64(random_bytes(nonce_bytes));
  std::string answer = std::format("{},s={},i={}", nonce, to_base64(verifier_.salt), verifier_.iterations);
  expected_ = std::format("c={},{}", to_base64(std::format("{},,{}", binding, binds ? channel_ : "")), nonce);
  transcript_ = std::format("{},{},{}", bare, answer, expected_);
  return answer;
}

std::optional<std::string> ScramExchange::conclude(std::string_view client_final) const {
  const std::string prefix = expected_ + ",p=";
  if (expected_.empty() || !client_final.starts_with(prefix)) return std::nullopt;
  std::string client_key = from_base64(client_final.substr(prefix.size())).value_or("");
  if (client_key.size() != key_bytes) return std::nullopt;
  std::ranges::transform(client_key, hmac_sha256(verifier_.stored_key, transcript_), client_key.begin(),
                         std::bit_xor<char>());
  if (!same_secret(sha256(client_key), verifier_.stored_key)) return std::nullopt;
  return "v=" + to_base64(hmac_sha256(verifier_.server_key, transcript_));
}

}  // namespace aques::access

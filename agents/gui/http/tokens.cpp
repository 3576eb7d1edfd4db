#include "agents/gui/http/tokens.hpp"

namespace aques::http {

std::string new_token() {
  constexpr size_t token_bytes = 24;  // A multiple of three needs no padding.
  std::string token = access::to_base64(access::random_bytes(token_bytes));
  std::ranges::replace(token, '+', '-');
  std::ranges::replace(token, '/', '_');
  return token;
}

}  // namespace aques::http

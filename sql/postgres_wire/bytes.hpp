#pragma once
// The protocol's integers are big-endian.

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "sql/error.hpp"

namespace aques::sql::pg {

template <std::integral T>
void put_at(char* place, T value) {
  if constexpr (std::endian::native == std::endian::little) value = std::byteswap(value);
  std::memcpy(place, &value, sizeof value);
}

/// Appends an integer of the width that the caller names.
template <std::integral T>
void put(std::string& out, std::integral auto value) {
  char bytes[sizeof(T)];  // NOLINT(*-avoid-c-arrays)
  put_at(bytes, static_cast<T>(value));
  out.append(bytes, sizeof bytes);
}

/// A message or a value does not have the length that its fields need.
struct Malformed : Error {
  using Error::Error;
};

/// Takes fields from the front of some bytes. Throws Malformed where they run out.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t count) {
    if (count > rest_.size()) throw Malformed("a message ends in the middle of a field");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  template <std::integral T>
  T next() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);  // NOLINT(bugprone-suspicious-stringview-data-usage)
    return std::endian::native == std::endian::little ? std::byteswap(value) : value;
  }
  /// Text up to a zero byte.
  std::string_view text() {
    const std::string_view taken = take(rest_.find('\0'));
    take(1);
    return taken;
  }
  /// Bytes after their count, which is -1 for NULL.
  std::optional<std::string_view> value() {
    const auto count = next<int32_t>();
    return count == -1 ? std::nullopt : std::optional(take(static_cast<uint32_t>(count)));
  }
  std::string_view rest() { return take(rest_.size()); }
  void finish() const {
    if (!rest_.empty()) throw Malformed("a message is longer than its fields");
  }

 private:
  std::string_view rest_;
};

}  // namespace aques::sql::pg

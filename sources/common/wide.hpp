#pragma once

#include <array>
#include <cstddef>

namespace aques::sources {

/// Has the bytes of DuckDB's HUGEINT, and the processor's arithmetic.
__extension__ using Wide = __int128;

inline constexpr size_t max_decimal_digits = 38;

inline Wide power_of_ten(size_t exponent) {
  static constexpr auto powers = [] {
    std::array<Wide, max_decimal_digits + 1> table{1};
    for (size_t i = 1; i < table.size(); ++i) table[i] = table[i - 1] * 10;
    return table;
  }();
  return powers[exponent];
}

}  // namespace aques::sources

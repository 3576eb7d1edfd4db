#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sql/execute/input.hpp"
#include "sql/plan.hpp"

namespace aques::sql {

/// The most text that the keys of one fragment may take. A list that does not fit is left out.
inline constexpr size_t max_keys_bytes = size_t{6} << 20;

/// Keys that are ready to be sent.
struct KeySource {
  KeyRoute route;
  bool by_lookup = false;
  ResultColumns columns;              ///< Of the fragment that they come from.
  std::shared_ptr<const Input> rows;  ///< All of its rows.
};

/// Which share of its table a fragment is to read.
struct Part {
  unsigned number = 0;
  unsigned count = 1;
};

/// A fragment's SQL, ready to be sent.
struct Restricted {
  std::string sql;
  std::vector<uint64_t> keys;  ///< How many went by each route; `left_out` where none did.
  static constexpr uint64_t left_out = UINT64_MAX;
};

/// Fills the gaps of `fragment` with the conditions for `keys` and `part`.
Restricted restrict_fragment(const Fragment& fragment, const std::vector<KeySource>& keys, Part part);

/// The SQL of fragment `number` for people, with its keys named rather than listed.
std::string outline(const Plan& plan, size_t number);

}  // namespace aques::sql

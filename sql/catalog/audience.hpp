#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace aques::sql {

/// The other nodes that may see some rows, and so keys taken from them.
struct Audience {
  bool everyone = false;
  std::vector<std::string> nodes;  ///< Public keys in the registry, and the names of peers in a query.

  bool admits(const std::string& node) const { return everyone || std::ranges::contains(nodes, node); }

  /// Leaves only those whom `other` admits too.
  void narrow_to(const Audience& other) {
    if (everyone) *this = other;
    std::erase_if(nodes, [&](const std::string& node) { return !other.admits(node); });
  }

  bool operator==(const Audience&) const = default;
};

}  // namespace aques::sql

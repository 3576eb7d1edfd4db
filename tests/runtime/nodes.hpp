#pragma once

#include "ncc/ncc.hpp"
#include "tests/runtime/support.hpp"

namespace aques::test {

/// A federation with an NCC on a free loopback port.
struct Site {
  explicit Site(std::string name, NccOptions given = {}) : options(std::move(given)) {
    options.name = std::move(name);
    options.keys = KeyPair::generate();
    ncc.emplace(federation, options);
    options.port = ncc->port();
  }

  Peer id() const {
    return {options.name, options.port == 0 ? "" : "127.0.0.1:" + std::to_string(options.port),
            options.keys.public_key};
  }
  bool linked_to(const Site& other) {
    return std::ranges::any_of(federation.status().links,
                               [&](const LinkStatus& link) { return link.node == other.options.name && link.up; });
  }

  NccOptions options;
  Federation federation;
  std::optional<Ncc> ncc;
};

/// Makes two sites each other's only peer, and waits for the link.
inline void link(Site& a, Site& b) {
  a.ncc->set_peers({b.id()});
  b.ncc->set_peers({a.id()});
  REQUIRE(eventually([&] { return a.linked_to(b) && b.linked_to(a); }));
}

inline constexpr AgentOptions for_peers{.exports = {.peers = true}};

}  // namespace aques::test

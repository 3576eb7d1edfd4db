#pragma once

#include <cstdint>
#include <string>

namespace aques {

/// On whose behalf a message is sent. It is stamped where the message enters the node.
struct Principal {
  enum class Kind : std::uint8_t { administrator, user, peer, text_port };

  Kind kind = Kind::administrator;
  /// The user's or the peer node's name.
  std::string name;
  /// Passes to all that is done for one request, so that a trace can pick its messages out. 0 for none. It gives no
  /// rights, and does not cross a link.
  std::uint16_t mark = 0;

  static Principal administrator() { return {}; }
  static Principal user(std::string name) { return {Kind::user, std::move(name)}; }
  static Principal peer(std::string node) { return {Kind::peer, std::move(node)}; }
  static Principal text_port() { return {Kind::text_port, {}}; }

  bool operator==(const Principal& other) const { return kind == other.kind && name == other.name; }
};

/// "administrator", "user NAME", "peer NODE" or "text port".
std::string to_string(const Principal& principal);

/// Which outsiders may open a dialog with an agent or a protocol.
struct Exports {
  bool peers = false;
  bool text_port = false;

  /// Whether this kind of principal is let in. Only peers and the text port are outsiders.
  constexpr bool admit(Principal::Kind kind) const {
    return kind == Principal::Kind::peer ? peers : kind != Principal::Kind::text_port || text_port;
  }
};

}  // namespace aques

#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ncc/keys.hpp"

namespace aques {

class Federation;

/// Another node that this one accepts.
struct Peer {
  /// What follows the `@` in its agents' addresses, and the name in its principal.
  std::string name;
  /// `host:port`, or empty if it cannot be dialled and must dial us.
  std::string address;
  std::string public_key;

  bool operator==(const Peer&) const = default;
};

/// When a node compresses what it sends. It reads compressed frames in any case.
enum class Compression : std::uint8_t {
  /// Where the link is slow, or a dialog prefers the fewest bytes.
  automatic,
  always,
  never,
};

/// How a node meets its peers.
struct NccOptions {
  /// This node's name. Here, `agent@name` is the local agent.
  std::string name;
  KeyPair keys;
  /// The address to listen on. Empty means that this node only dials out.
  std::string listen_host = "127.0.0.1";
  /// Zero picks a free port.
  std::uint16_t port = 0;
  /// The version of the contents that agents exchange. A link comes up only between equal versions.
  std::uint32_t version = 1;
  /// A peer that is silent for this long is down. A break that ends a second or two before loses nothing.
  std::chrono::milliseconds silence_limit{5000};
  Compression compression = Compression::automatic;
};

/// The network communication component: it stands for every `agent@node`, over encrypted links. A message to a peer
/// that is down gets `sorry` at once. `links_protocol` tells agents of changes. Any thread may call it. Drop it before
/// its federation.
class Ncc {
 public:
  /// Starts listening. Throws Failure, naming the port, if it is in use.
  Ncc(Federation& federation, NccOptions options);
  Ncc(const Ncc&) = delete;
  Ncc& operator=(const Ncc&) = delete;
  ~Ncc();

  /// Replaces the list of peers. Links to those that are unchanged stay up. Throws Failure, and
  /// changes nothing, if a name, address or key is malformed or repeated.
  void set_peers(std::vector<Peer> peers);
  /// Replaces the node's keys, unless they are the same. Every link ends, and returns once its peer knows the new key.
  void set_keys(const KeyPair& keys);
  /// Takes effect at once.
  void set_compression(Compression compression);
  /// The port that it listens on.
  std::uint16_t port() const;

 private:
  class Loop;
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aques

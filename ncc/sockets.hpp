#pragma once

#include <functional>
#include <zmq.hpp>

#include "ncc/key_bytes.hpp"
#include "ncc/ncc.hpp"

namespace aques {

/// A node's ZeroMQ sockets, all under CURVE: one that peers dial, and the means to dial them. One thread uses it.
class Sockets {
 public:
  /// Starts listening. Throws Failure if it cannot.
  explicit Sockets(const NccOptions& options);

  /// Starts to connect, and keeps trying. Only the holder of the peer's key can answer.
  zmq::socket_t dial(const Peer& peer);
  /// Answers ZeroMQ's questions whether a caller's public key is accepted.
  void vet_callers(const std::function<bool(const std::string& key)>& accepted);
  /// Takes one frame from a caller. `key` is proven by the handshake; `route` proves nothing, and only leads back.
  bool receive(std::string& key, zmq::message_t& route, zmq::message_t& frame);
  /// Sends a frame to a caller, or loses it. Returns false if that is known at once.
  bool send(const std::string& route, std::string_view frame);

  zmq::socket_t& vetting() { return vetting_; }
  zmq::socket_t& listener() { return listener_; }
  std::uint16_t port() const { return port_; }

 private:
  zmq::socket_t make(zmq::socket_type type);

  KeyBytes public_key_;
  KeyBytes secret_key_;
  zmq::context_t context_;
  zmq::socket_t vetting_;
  zmq::socket_t listener_;
  std::uint16_t port_ = 0;
};

/// Throws Failure unless the text is `host:port`.
void check_address(const std::string& address);

/// Calls ZeroMQ again if a signal interrupts it.
template <class Call>
auto uninterrupted(Call call) {
  for (;;) {
    try {
      return call();
    } catch (const zmq::error_t& problem) {
      if (problem.num() != EINTR) throw;
    }
  }
}

/// Takes a frame if there is one.
inline bool try_receive(zmq::socket_t& socket, zmq::message_t& frame) {
  return uninterrupted([&] { return socket.recv(frame, zmq::recv_flags::dontwait).has_value(); });
}

/// Sends a frame if there is room.
inline bool try_send(zmq::socket_t& socket, std::string_view frame, bool more = false) {
  const auto flags = zmq::send_flags::dontwait | (more ? zmq::send_flags::sndmore : zmq::send_flags::none);
  return uninterrupted([&] { return socket.send(zmq::buffer(frame), flags).has_value(); });
}

}  // namespace aques

#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "agents/gui/access/listening.hpp"
#include "shm/descriptor.hpp"

struct ssl_st;
struct ssl_ctx_st;

namespace aques::wire {

using Deadline = std::chrono::steady_clock::time_point;

/// The server's side of TLS.
class Tls {
 public:
  /// Throws, naming the file, if the certificate cannot be used.
  explicit Tls(const access::Certificate& certificate);

  ssl_ctx_st* context() const { return context_.get(); }
  /// The certificate's hash, to which a login can be bound (RFC 5929). Empty if its kind has none.
  const std::string& end_point() const { return end_point_; }

 private:
  std::shared_ptr<ssl_ctx_st> context_;
  std::string end_point_;
};

/// One client's connection, for one thread. Its calls throw Gone once it is closed.
class Socket {
 public:
  /// `descriptor` does not block.
  explicit Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  void start_tls(const Tls& tls, Deadline deadline);
  bool is_encrypted() const { return tls_ != nullptr; }

  /// Reads what has come, waiting for one byte at least. Returns 0 at the deadline.
  size_t read(std::span<char> room, Deadline deadline);
  /// Gives up on a client that takes nothing for `patience`.
  void write(std::string_view bytes, std::chrono::seconds patience);
  void finish_output() const;
  bool has_hung_up() const;
  /// The client's IP address.
  std::string address() const;

  /// For any thread: ends the waits for input, or with `wholly` all waits.
  void interrupt(bool wholly) const;

 private:
  bool wait(short events, Deadline deadline) const;
  /// What to wait for after a call that returned `result`.
  short wanted_after(long result, short plain) const;

  Descriptor descriptor_;
  std::shared_ptr<ssl_st> tls_;
};

/// A socket that accepts connections, and does not block.
Descriptor listen_at(const access::Listening& place);

}  // namespace aques::wire

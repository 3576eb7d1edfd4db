#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "shm/descriptor.hpp"

namespace aques::test {

/// A stretch of network that a test can break or slow down: it passes TCP connections from a free loopback port on to
/// another. Two nodes each dial the other, so to part them put one before each, or let one of them only dial out.
class Relay {
 public:
  /// `bytes_per_second` limits each direction, over all connections. Zero means no limit.
  explicit Relay(int target_port, double bytes_per_second = 0);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  int port() const { return port_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  /// Closes every connection, losing what is on its way, and closes new ones at once.
  void cut();
  /// Passes nothing and closes nothing, as a pulled cable does.
  void freeze();
  /// Undoes `cut` and `freeze`.
  void restore();
  void set_rate(double bytes_per_second);
  /// How much has passed, in both directions together.
  std::uint64_t bytes_passed() const { return bytes_passed_; }

 private:
  enum class State : std::uint8_t { open, cut, frozen };
  struct Connection;

  void run(const std::stop_token& stop);
  void wait();
  void accept_callers();
  bool pass(Connection& connection, std::size_t direction);

  int target_port_;
  int port_ = 0;
  Descriptor listener_;
  std::mutex mutex_;
  State state_ = State::open;
  double bytes_per_second_;
  /// How many bytes each direction may pass now.
  std::array<double, 2> allowance_{};
  std::list<Connection> connections_;
  std::atomic<std::uint64_t> bytes_passed_ = 0;
  std::jthread thread_;
};

}  // namespace aques::test

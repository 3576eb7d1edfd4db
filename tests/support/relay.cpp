#include "tests/support/relay.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <vector>

namespace aques::test {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{64} << 10;
/// An idle link saves up this much of its rate.
constexpr double burst_seconds = 0.004;
constexpr double packet_bytes = 1500;
constexpr int idle_ms = 20;

sockaddr_in loopback(int port) {
  return {
      .sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor make_socket() { return {socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "no socket"}; }

}  // namespace

/// Direction `d` reads from `ends[d]` into `unsent[d]`, and writes to the other end.
struct Relay::Connection {
  std::array<Descriptor, 2> ends;
  std::array<std::string, 2> unsent;
};

Relay::Relay(int target_port, double bytes_per_second)
    : target_port_(target_port), listener_(make_socket()), bytes_per_second_(bytes_per_second) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), SOMAXCONN) != 0) {
    throw_errno("the relay cannot listen");
  }
  getsockname(listener_.get(), generic, &size);
  port_ = ntohs(address.sin_port);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Relay::~Relay() = default;

void Relay::cut() {
  const std::scoped_lock lock(mutex_);
  state_ = State::cut;
  for (const Connection& connection : connections_) {
    for (const Descriptor& end : connection.ends) shutdown(end.get(), SHUT_RDWR);
  }
  connections_.clear();
}

void Relay::freeze() {
  const std::scoped_lock lock(mutex_);
  state_ = State::frozen;
}

void Relay::restore() {
  const std::scoped_lock lock(mutex_);
  state_ = State::open;
}

void Relay::set_rate(double bytes_per_second) {
  const std::scoped_lock lock(mutex_);
  bytes_per_second_ = bytes_per_second;
}

void Relay::run(const std::stop_token& stop) {
  for (auto before = std::chrono::steady_clock::now(); !stop.stop_requested(); wait()) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(before, now)).count();
    for (double& allowance : allowance_) {
      allowance = std::min(allowance + seconds * bytes_per_second_, packet_bytes + burst_seconds * bytes_per_second_);
    }
    if (state_ == State::frozen) continue;
    accept_callers();
    std::erase_if(connections_, [this](Connection& each) { return !pass(each, 0) || !pass(each, 1); });
    // Each connection has the first claim on the rate in turn.
    if (!connections_.empty()) connections_.splice(connections_.end(), connections_, connections_.begin());
  }
}

void Relay::wait() {
  std::vector<pollfd> watched;
  int limit_ms = idle_ms;
  if (const std::scoped_lock lock(mutex_); state_ != State::frozen) {
    watched.push_back({listener_.get(), POLLIN, 0});
    for (const Connection& each : connections_) {
      for (const std::size_t direction : {0, 1}) {
        if (!each.unsent[direction].empty()) {
          watched.push_back({each.ends[1 - direction].get(), POLLOUT, 0});
        } else if (bytes_per_second_ == 0 || allowance_[direction] >= packet_bytes) {
          watched.push_back({each.ends[direction].get(), POLLIN, 0});
        } else {
          limit_ms = 1;
        }
      }
    }
  }
  poll(watched.data(), watched.size(), limit_ms);
}

void Relay::accept_callers() {
  for (int caller = 0; (caller = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
    Descriptor near(caller, "cannot accept");
    if (state_ == State::cut) continue;
    Descriptor far = make_socket();
    const sockaddr_in target = loopback(target_port_);
    if (connect(far.get(), reinterpret_cast<const sockaddr*>(&target), sizeof target) != 0 && errno != EINPROGRESS) {
      continue;
    }
    const int on = 1;
    for (const int end : {near.get(), far.get()}) setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    connections_.push_back({{std::move(near), std::move(far)}, {}});
  }
}

// Returns whether the connection is still good.
bool Relay::pass(Connection& connection, std::size_t direction) {
  std::string& unsent = connection.unsent[direction];
  const bool limited = bytes_per_second_ > 0;
  if (unsent.empty() && (!limited || allowance_[direction] >= packet_bytes)) {
    unsent.resize(limited ? std::min(buffer_bytes, static_cast<std::size_t>(allowance_[direction])) : buffer_bytes);
    const ssize_t count = recv(connection.ends[direction].get(), unsent.data(), unsent.size(), 0);
    if (count == 0 || (count < 0 && errno != EAGAIN)) return false;
    unsent.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (limited) allowance_[direction] -= static_cast<double>(unsent.size());
    bytes_passed_ += unsent.size();
  }
  if (unsent.empty()) return true;
  const ssize_t count = send(connection.ends[1 - direction].get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
  if (count < 0) return errno == EAGAIN;
  unsent.erase(0, static_cast<std::size_t>(count));
  return true;
}

}  // namespace aques::test

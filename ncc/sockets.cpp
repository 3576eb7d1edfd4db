#include "ncc/sockets.hpp"

#include <netdb.h>

#include <algorithm>
#include <charconv>
#include <format>

#include "kqml/failure.hpp"
#include "ncc/limits.hpp"

namespace aques {
namespace {

constexpr int reconnect_ms = 100;
constexpr int max_reconnect_ms = 500;

void set_key(zmq::socket_t& socket, int option, const KeyBytes& key) {
  if (zmq_setsockopt(socket.handle(), option, key.data(), key.size()) != 0) throw zmq::error_t();
}

// ZeroMQ binds only to numeric addresses.
std::string numeric_host(std::string host) {
  if (host == "*") return "0.0.0.0";
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const addrinfo hints{.ai_family = host.contains(':') ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int problem = getaddrinfo(host.c_str(), nullptr, &hints, &found); problem != 0) {
    throw Failure(std::format("cannot listen for peers on \"{}\": {}", host, gai_strerror(problem)));
  }
  std::array<char, NI_MAXHOST> number{};
  getnameinfo(found->ai_addr, found->ai_addrlen, number.data(), number.size(), nullptr, 0, NI_NUMERICHOST);
  freeaddrinfo(found);
  return host.contains(':') ? std::format("[{}]", number.data()) : number.data();
}

}  // namespace

void check_address(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const std::string_view host = std::string_view(address).substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const auto allowed = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view(bracketed ? ".:%[]" : ".-_").contains(c);
  };
  std::uint16_t port = 0;
  const char* const end = address.data() + address.size();
  if (colon == std::string::npos || host.empty() || !std::ranges::all_of(host, allowed) ||
      (!bracketed && std::isalnum(static_cast<unsigned char>(host[0])) == 0) ||
      std::from_chars(address.data() + colon + 1, end, port).ptr != end || port == 0) {
    throw Failure(std::format("\"{}\" is no address", address), "write HOST:PORT, as in db.example:7002");
  }
}

Sockets::Sockets(const NccOptions& options)
    : public_key_(key_bytes(KeyPair::from_secret(options.keys.secret_key).public_key)),
      secret_key_(key_bytes(options.keys.secret_key)),
      vetting_(make(zmq::socket_type::rep)),
      listener_(make(zmq::socket_type::router)) {
  // Without this handler, CURVE lets in anyone who knows our public key.
  vetting_.bind("inproc://zeromq.zap.01");
  listener_.set(zmq::sockopt::curve_server, true);
  set_key(listener_, ZMQ_CURVE_SECRETKEY, secret_key_);
  if (options.listen_host.empty()) return;

  const std::string host = numeric_host(options.listen_host);
  listener_.set(zmq::sockopt::ipv6, host.starts_with('['));
  try {
    listener_.bind(std::format("tcp://{}:{}", host, options.port == 0 ? "*" : std::to_string(options.port)));
  } catch (const zmq::error_t& problem) {
    if (problem.num() == EADDRINUSE) {
      throw Failure(std::format("the peer port {} on {} is in use", options.port, options.listen_host),
                    "stop the program that uses it, or give this node another port");
    }
    throw Failure(
        std::format("cannot listen for peers on {}:{}: {}", options.listen_host, options.port, problem.what()));
  }
  const std::string bound = listener_.get(zmq::sockopt::last_endpoint);
  port_ = static_cast<std::uint16_t>(std::stoi(bound.substr(bound.rfind(':') + 1)));
}

zmq::socket_t Sockets::make(zmq::socket_type type) {
  zmq::socket_t socket(context_, type);
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(2 * max_frame_bytes));
  socket.set(zmq::sockopt::sndhwm, static_cast<int>(4 * window_frames));
  socket.set(zmq::sockopt::rcvhwm, static_cast<int>(2 * window_frames));
  return socket;
}

zmq::socket_t Sockets::dial(const Peer& peer) {
  zmq::socket_t socket = make(zmq::socket_type::dealer);
  set_key(socket, ZMQ_CURVE_SERVERKEY, key_bytes(peer.public_key));
  set_key(socket, ZMQ_CURVE_PUBLICKEY, public_key_);
  set_key(socket, ZMQ_CURVE_SECRETKEY, secret_key_);
  socket.set(zmq::sockopt::ipv6, peer.address.starts_with('['));
  socket.set(zmq::sockopt::reconnect_ivl, reconnect_ms);
  socket.set(zmq::sockopt::reconnect_ivl_max, max_reconnect_ms);
  socket.connect("tcp://" + peer.address);
  return socket;
}

// The request is: version, request id, domain, address, identity, mechanism, key (ZeroMQ RFC 27).
void Sockets::vet_callers(const std::function<bool(const std::string& key)>& accepted) {
  std::vector<std::string> request;
  for (zmq::message_t part; try_receive(vetting_, part);) {
    request.push_back(part.to_string());
    if (part.more()) continue;
    KeyBytes key{};
    const bool curve = request.size() == 7 && request[5] == "CURVE" && request[6].size() == key.size();
    if (curve) std::ranges::copy(request[6], key.begin());
    const std::string user = key_text(key);
    for (const std::string& answer :
         {request.at(0), request.at(1), std::string(curve && accepted(user) ? "200" : "400"), std::string(), user}) {
      try_send(vetting_, answer, true);
    }
    try_send(vetting_, "");
    request.clear();
  }
}

bool Sockets::receive(std::string& key, zmq::message_t& route, zmq::message_t& frame) {
  if (!try_receive(listener_, route)) return false;
  while (try_receive(listener_, frame) && frame.more()) {
  }
  const char* user = zmq_msg_gets(frame.handle(), "User-Id");
  key = user != nullptr ? user : "";
  return true;
}

bool Sockets::send(const std::string& route, std::string_view frame) {
  return try_send(listener_, route, true) && try_send(listener_, frame);
}

}  // namespace aques

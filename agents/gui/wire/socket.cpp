#include "agents/gui/wire/socket.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <climits>
#include <format>

#include "agents/gui/wire/errors.hpp"
#include "sources/common/handle.hpp"

namespace aques::wire {
namespace {

using std::chrono::steady_clock;

/// Clients that name the protocols they speak refuse a server that picks none.
int choose_protocol(SSL* /*tls*/, const unsigned char** chosen, unsigned char* length, const unsigned char* offered,
                    unsigned offered_bytes, void* /*argument*/) {
  constexpr std::string_view ours = "\012postgresql";
  const int outcome =
      SSL_select_next_proto(const_cast<unsigned char**>(chosen), length,
                            reinterpret_cast<const unsigned char*>(ours.data()), ours.size(), offered, offered_bytes);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

std::string end_point_of(X509* certificate) {
  int digest = NID_undef;
  X509_get_signature_info(certificate, &digest, nullptr, nullptr, nullptr);
  const EVP_MD* method = digest == NID_md5 || digest == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(digest);
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  unsigned size = 0;
  if (method != nullptr) X509_digest(certificate, method, hash.data(), &size);
  return {hash.begin(), hash.begin() + size};
}

}  // namespace

Tls::Tls(const access::Certificate& certificate) : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  const auto check = [](int result, const std::filesystem::path& file) {
    if (result == 1) return;
    const char* reason = ERR_reason_error_string(ERR_get_error());
    throw Failure(
        std::format("cannot use {} for TLS: {}", file.string(), reason == nullptr ? "it cannot be read" : reason),
        R"("tls_certificate" and "tls_key" name PEM files, the key without a passphrase)");
  };
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  check(SSL_CTX_use_certificate_chain_file(context, certificate.chain.c_str()), certificate.chain);
  check(SSL_CTX_use_PrivateKey_file(context, certificate.key.c_str(), SSL_FILETYPE_PEM), certificate.key);
  check(SSL_CTX_check_private_key(context), certificate.key);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_alpn_select_cb(context, choose_protocol, nullptr);
  end_point_ = end_point_of(SSL_CTX_get0_certificate(context));
}

void Socket::start_tls(const Tls& tls, Deadline deadline) {
  tls_.reset(SSL_new(tls.context()), SSL_free);
  SSL_set_fd(tls_.get(), descriptor_.get());
  for (int result = 0; (result = SSL_accept(tls_.get())) != 1;) {
    if (!wait(wanted_after(result, POLLIN), deadline)) throw Gone();
  }
}

size_t Socket::read(std::span<char> room, Deadline deadline) {
  // A client seldom speaks before it has read our answer, so a read before the wait would be wasted.
  short events = tls_ && SSL_has_pending(tls_.get()) == 1 ? 0 : POLLIN;
  while (events == 0 || wait(events, deadline)) {
    const long result = tls_ ? SSL_read(tls_.get(), room.data(), static_cast<int>(room.size()))
                             : ::recv(descriptor_.get(), room.data(), room.size(), 0);
    if (result > 0) return result;
    events = wanted_after(result, POLLIN);
  }
  return 0;
}

void Socket::write(std::string_view bytes, std::chrono::seconds patience) {
  while (!bytes.empty()) {
    const int count = static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX));
    const char* start = bytes.data();
    const long result =
        tls_ ? SSL_write(tls_.get(), start, count) : ::send(descriptor_.get(), start, count, MSG_NOSIGNAL);
    if (result > 0) {
      bytes.remove_prefix(result);
    } else if (!wait(wanted_after(result, POLLOUT), steady_clock::now() + patience)) {
      finish_output();  // Nothing may follow half a message.
      throw Gone();
    }
  }
}

void Socket::finish_output() const { ::shutdown(descriptor_.get(), SHUT_WR); }

bool Socket::has_hung_up() const { return wait(POLLRDHUP, {}); }

std::string Socket::address() const {
  sockaddr_storage storage{};
  auto* peer = reinterpret_cast<sockaddr*>(&storage);
  socklen_t length = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  if (::getpeername(descriptor_.get(), peer, &length) != 0 ||
      ::getnameinfo(peer, length, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
    throw Gone();
  }
  return host.data();
}

void Socket::interrupt(bool wholly) const { ::shutdown(descriptor_.get(), wholly ? SHUT_RDWR : SHUT_RD); }

bool Socket::wait(short events, Deadline deadline) const {
  for (pollfd watched{descriptor_.get(), events};;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()).count();
    const int ready = ::poll(&watched, 1, static_cast<int>(std::clamp<int64_t>(left, 0, INT_MAX)));
    if (ready > 0 || (ready == 0 && left <= INT_MAX)) return ready > 0;
  }
}

short Socket::wanted_after(long result, short plain) const {
  if (!tls_ && result < 0 && (errno == EAGAIN || errno == EINTR)) return plain;
  const int cause = tls_ ? SSL_get_error(tls_.get(), static_cast<int>(result)) : SSL_ERROR_SYSCALL;
  if (cause != SSL_ERROR_WANT_READ && cause != SSL_ERROR_WANT_WRITE) throw Gone();
  return cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
}

Descriptor listen_at(const access::Listening& place) {
  const std::string failure = std::format("cannot listen for PostgreSQL clients on {} port {}", place.host, place.port);
  const addrinfo wanted{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(place.host.c_str(), std::to_string(place.port).c_str(), &wanted, &first)) {
    throw Failure(failure + ": " + ::gai_strerror(error));
  }
  const sources::Handle<addrinfo, ::freeaddrinfo> address(first);
  Descriptor listener(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), failure);
  // Accepted sockets inherit these.
  const int on = 1;
  ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  ::setsockopt(listener.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  ::setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (::bind(listener.get(), address->ai_addr, address->ai_addrlen) != 0 || ::listen(listener.get(), SOMAXCONN) != 0) {
    throw Failure(failure + ": " + std::generic_category().message(errno), R"(change "port" in aques.json)");
  }
  return listener;
}

}  // namespace aques::wire

#include "agents/gui/wire/server.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <format>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "agents/gui/access/secrets.hpp"
#include "agents/gui/wire/limits.hpp"
#include "agents/gui/wire/session.hpp"

namespace aques::wire {
namespace {

using namespace std::chrono_literals;

/// How long a client that is being sent away has to take its last message.
constexpr auto parting_patience = 1s;

struct Client {
  explicit Client(Descriptor descriptor) : socket(std::move(descriptor)) {}

  void dismiss(const char* why) {
    signals.farewell = why;
    socket.interrupt(false);
  }

  Socket socket;
  Signals signals;
  std::optional<CancelKey> key;  // Once it has logged in.
  bool has_left = false;
  std::jthread thread;
};

}  // namespace

class Server::Listener {
 public:
  Listener(AgentHandle gui, const sql::Engine& engine, const access::Accounts& accounts, const ServerOptions& options)
      : services_{std::move(gui), engine, options.spool_folder, options.idle_timeout},
        entrance_{accounts, std::optional<Tls>(options.place.certificate), !access::is_loopback(options.place.host)},
        max_clients_(options.max_clients),
        socket_(listen_at(options.place)),
        thread_([this](const std::stop_token& stop) { accept_until(stop); }) {}

  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  ~Listener() {
    thread_ = {};
    std::unique_lock lock(mutex_);
    for (Client& client : clients_) client.dismiss("the node is stopping");
    departure_.wait_for(lock, parting_patience, [&] { return std::ranges::all_of(clients_, &Client::has_left); });
    for (const Client& client : clients_) client.socket.interrupt(true);
    departure_.wait(lock, [&] { return std::ranges::all_of(clients_, &Client::has_left); });
  }

 private:
  void accept_until(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [&] { eventfd_write(bell_.get(), 1); });
    while (!stop.stop_requested()) {
      std::array<pollfd, 2> events{{{socket_.get(), POLLIN}, {bell_.get(), POLLIN}}};
      ::poll(events.data(), events.size(), -1);
      eventfd_t rings = 0;
      eventfd_read(bell_.get(), &rings);
      std::unique_lock lock(mutex_);
      std::erase_if(clients_, [](const Client& client) { return client.has_left; });
      if (events[0].revents == 0 || accept()) continue;
      departure_.wait_for(lock, watch_interval);  // The system is out of files or threads.
    }
  }

  bool accept() try {
    Descriptor accepted(::accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC), "accept");
    // Connections that never log in must not keep out those that would.
    const auto is_pending = [](const Client& client) { return !client.key && client.signals.farewell == nullptr; };
    if (std::cmp_greater_equal(std::ranges::count_if(clients_, is_pending), max_pending_logins)) {
      std::ranges::find_if(clients_, is_pending)->dismiss("too many clients are logging in");
    }
    std::list<Client> arrival;
    Client& client = arrival.emplace_back(std::move(accepted));
    client.thread = std::jthread([this, &client] { attend(client); });
    clients_.splice(clients_.end(), arrival);
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void attend(Client& client) {
    std::optional<Refusal> parting;
    Channel channel(client.socket, login_timeout);
    try {
      converse(client, channel);
    } catch (const Gone&) {
      if (const char* why = client.signals.farewell)
        parting.emplace(code::shut_down, std::format("terminating connection: {}", why));
    } catch (const std::exception& exception) {
      parting = to_refusal(exception);
    }
    if (parting) channel.part(*parting, parting_patience);
    const std::scoped_lock lock(mutex_);
    client.has_left = true;
    departure_.notify_all();
    eventfd_write(bell_.get(), 1);
  }

  void converse(Client& client, Channel& channel) {
    auto purpose = greet(channel, entrance_, std::chrono::steady_clock::now() + login_timeout);
    if (const auto* key = std::get_if<CancelKey>(&purpose)) return cancel(*key);
    auto& visitor = std::get<Visitor>(purpose);
    const std::stop_callback on_revoke(visitor.login.revoked,
                                       [&] { client.dismiss("the user was removed or changed"); });
    channel.set_patience(services_.idle_timeout);
    Session(channel, services_, client.signals, std::move(visitor), admit(client)).run();
  }

  CancelKey admit(Client& client) {
    const std::scoped_lock lock(mutex_);
    const auto is_in = [](const Client& other) { return other.key && !other.has_left; };
    if (std::cmp_greater_equal(std::ranges::count_if(clients_, is_in), max_clients_)) {
      throw Fatal(code::too_many_clients, "sorry, too many clients already", R"(see "max_clients" in aques.json)");
    }
    // Both halves are random: the protocol has room for only four bytes of secret.
    const auto number = sql::pg::Fields(access::random_bytes(sizeof(uint32_t))).next<uint32_t>();
    return client.key.emplace(static_cast<int32_t>(number >> 1), access::random_bytes(sizeof(uint32_t)));
  }

  void cancel(const CancelKey& key) {
    const std::scoped_lock lock(mutex_);
    for (Client& client : clients_) {
      if (client.key && client.key->process_id == key.process_id &&
          access::same_secret(client.key->secret, key.secret)) {
        client.signals.cancels = true;
      }
    }
  }

  Services services_;
  Entrance entrance_;
  unsigned max_clients_;
  Descriptor socket_;
  Descriptor bell_{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "cannot make an event"};
  std::mutex mutex_;
  std::condition_variable departure_;
  std::list<Client> clients_;
  std::jthread thread_;
};

Server::Server(AgentHandle gui, const sql::Engine& engine, const access::Accounts& accounts,
               const ServerOptions& options)
    : listener_(std::make_unique<Listener>(std::move(gui), engine, accounts, options)) {}

Server::~Server() = default;

}  // namespace aques::wire

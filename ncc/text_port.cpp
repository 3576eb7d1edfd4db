#include "ncc/text_port.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <format>
#include <list>
#include <semaphore>
#include <set>
#include <thread>

#include "facilitator/federation.hpp"
#include "facilitator/hub.hpp"
#include "ncc/limits.hpp"
#include "ncc/text_agent.hpp"
#include "ncc/text_output.hpp"
#include "router/scheduler.hpp"
#include "shm/descriptor.hpp"

namespace aques {
namespace {

/// How many of a client's messages may wait for its agent before it is no longer read.
constexpr std::ptrdiff_t read_ahead = 16;
/// The shortest and longest pause after which a client that sends no more is tested for being there.
constexpr int first_probe_ms = 32;
constexpr int max_probe_ms = 250;

/// What the clients of one port share.
struct Commons {
  Federation& federation;
  std::function<bool(std::string_view)> reserved;
  std::mutex mutex;
  std::set<std::uint64_t> names;
};

/// One connection, and the thread that reads it.
class Client {
 public:
  Client(Descriptor socket, Commons& commons) : socket_(std::move(socket)), commons_(commons), output_(socket_.get()) {
    const int on = 1;
    setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    thread_ = std::jthread([this] { run(); });
  }
  ~Client() { hang_up(); }

  bool done() const { return done_; }

 private:
  void write(const Expression& expression) { output_.write(to_text(expression) + "\n"); }
  void hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

  void run() {
    name_thread("text client");
    try {
      read();
      wait_for_answers();
    } catch (...) {
      write(complaint(error, Failure::current(), facilitator_name));
    }
    leave();
    output_.wait_until_written();
    hang_up();
    done_ = true;
  }

  void read() {
    ExpressionFramer framer;
    std::array<char, 16384> buffer{};
    for (;;) {
      const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_.get(), buffer.data(), buffer.size(), 0));
      if (count == 0 && framer.in_expression())
        write(complaint(error, Failure("the input ends within a message"), facilitator_name));
      if (count <= 0) return;
      framer.feed({buffer.data(), static_cast<std::size_t>(count)});
      while (const std::optional<std::string> text = framer.next()) {
        // A web page can make a browser post to this port, with KQML as the body.
        if (!text->starts_with('(') && text->contains(" HTTP/")) throw Failure("this port speaks KQML, not HTTP");
        output_.wait_for_room();
        take(*text);
      }
    }
  }

  // A client that has only closed its sending side, as `nc` does, still wants its answers. Nothing but a write tells it
  // from one that has gone, and a space between messages means nothing.
  void wait_for_answers() {
    if (agent_.name().empty()) return;
    hand_to_agent(std::nullopt);
    wait_until_taken();
    const Clock::time_point limit = Clock::now() + text_reply_limit;
    const auto expects_more = [&] {
      return state_->in_conversation() || (state_->awaits_reply() && Clock::now() < limit);
    };
    for (int pause_ms = 1; expects_more(); pause_ms = std::min(2 * pause_ms, max_probe_ms)) {
      if (pause_ms >= first_probe_ms) output_.write(" ");
      pollfd watched{socket_.get()};
      if (poll(&watched, 1, pause_ms) > 0) return;
    }
  }

  void hand_to_agent(std::optional<Message> message) {
    tickets_.acquire();
    TextAgent::hear(agent_, {std::move(message), {nullptr, [this](void*) { tickets_.release(); }}});
  }

  void wait_until_taken() {
    for (std::ptrdiff_t i = 0; i < read_ahead; ++i) tickets_.acquire();
    tickets_.release(read_ahead);
  }

  void take(const std::string& text) {
    Expression expression;
    try {
      expression = parse_expression(text);
      const Message given = to_message(expression);
      Heading heading = given.heading();
      heading.receiver = commons_.federation.hub().segment()->signals().shortest(heading.receiver);
      const Message message(heading, given);
      const Performative verb = message.performative();
      const bool for_us = message.receiver().empty() || same_word(message.receiver(), facilitator_name);
      if (for_us && verb == register_name && expression.find("name") != nullptr)
        enter(expression.find("name")->plain());
      if (for_us && verb == unregister) leave();
      if (agent_.name().empty()) become("text", true);
      hand_to_agent(message);
    } catch (const Failure& failure) {
      if (!expression.items.empty() && (expression.items[0].is("error") || expression.items[0].is("sorry"))) return;
      write(complaint(error, failure, facilitator_name, expression.find("reply-with")));
    }
  }

  void enter(const std::string& name) {
    if (same_word(name, agent_.name())) return;
    if (commons_.reserved && commons_.reserved(name)) throw Failure(std::format("an agent named \"{}\" exists", name));
    become(name, false);
  }

  void become(std::string_view name, bool numbered) {
    const auto is_text_client = [&commons = commons_](std::string_view other) {
      const std::scoped_lock lock(commons.mutex);
      return commons.names.contains(hash_word(other));
    };
    auto agent =
        std::make_shared<TextAgent>(TextAgent::Line{[this](const Expression& text) { write(text); }, is_text_client});
    std::unique_lock lock(commons_.mutex);
    AgentHandle added =
        commons_.federation.add(name, {agent, TextAgent::protocols()},
                                {.exports = {.text_port = true}, .numbered = numbered, .text_client = true});
    commons_.names.insert(hash_word(added.name()));
    lock.unlock();
    leave();
    agent_ = std::move(added);
    state_ = std::move(agent);
    output_.watch([&hub = commons_.federation.hub(), name = agent_.name()](bool full) { hub.hold_back(name, full); });
  }

  void leave() {
    const std::string name = std::exchange(agent_, {}).name();
    if (name.empty()) return;
    wait_until_taken();
    output_.watch({});
    {
      const std::scoped_lock lock(commons_.mutex);
      commons_.names.erase(hash_word(name));
    }
    commons_.federation.remove(name);
  }

  Descriptor socket_;
  Commons& commons_;
  TextOutput output_;
  std::counting_semaphore<read_ahead> tickets_{read_ahead};
  AgentHandle agent_;
  std::shared_ptr<const TextAgent> state_;
  std::atomic<bool> done_ = false;
  std::jthread thread_;
};

}  // namespace

class TextPort::Server {
 public:
  Server(Federation& federation, std::uint16_t port, std::function<bool(std::string_view)> reserved)
      : commons_{federation, std::move(reserved)},
        listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket") {
    const int on = 1;
    setsockopt(listener_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), SOMAXCONN) != 0) {
      if (errno != EADDRINUSE) throw_errno(std::format("cannot listen for KQML on port {}", port));
      throw Failure(std::format("the KQML port {} is in use", port),
                    "stop the program that uses it, or give this node another port");
    }
    getsockname(listener_.get(), generic, &size);
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

  std::uint16_t port() const { return port_; }

 private:
  void run(const std::stop_token& stop) {
    name_thread("text port");
    const std::stop_callback wake(stop, [this] { shutdown(listener_.get(), SHUT_RDWR); });
    while (!stop.stop_requested()) {
      try {
        Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC), "cannot accept");
        clients_.remove_if([](const Client& client) { return client.done(); });
        if (clients_.size() < max_text_clients) {
          clients_.emplace_back(std::move(socket), commons_);
          continue;
        }
        const Failure full(std::format("this port has {} clients, which is its limit", max_text_clients));
        const std::string line = to_text(complaint(error, full, facilitator_name)) + "\n";
        send(socket.get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      } catch (const std::exception&) {
        // Out of descriptors or threads: trying again at once would spin.
        if (!stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
    }
  }

  Commons commons_;
  Descriptor listener_;
  std::uint16_t port_ = 0;
  std::list<Client> clients_;
  std::jthread thread_;
};

TextPort::TextPort(Federation& federation, std::uint16_t port, std::function<bool(std::string_view)> reserved)
    : server_(std::make_unique<Server>(federation, port, std::move(reserved))) {}

TextPort::~TextPort() = default;

std::uint16_t TextPort::port() const { return server_->port(); }

}  // namespace aques

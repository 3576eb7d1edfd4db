// Times a request and its reply through real dialogs and the router, and through plain ZeroMQ.
// Prints nanoseconds per round trip for the case that is named. messaging.py runs the cases and reports.

#include <sys/wait.h>
#include <unistd.h>

#include <aques/agent.hpp>
#include <iostream>
#include <map>
#include <random>
#include <thread>
#include <zmq.hpp>

#include "ncc/ncc.hpp"
#include "tests/support/relay.hpp"

namespace {

using namespace aques;
using namespace std::chrono_literals;

constexpr auto warm_up = 50ms;
constexpr auto timed = 300ms;
constexpr std::size_t small_bytes = 64;
constexpr int many = 256;

/// Counts round trips for a fixed time, after a warm-up.
class Meter {
 public:
  /// Counts one, and returns whether to go on.
  bool count() {
    if (++trips_ % 64 != 0) return true;
    const Clock::duration elapsed = Clock::now() - began_;
    nanoseconds_ = std::chrono::duration<double, std::nano>(elapsed).count() / static_cast<double>(trips_);
    if (warm_) return elapsed < timed;
    if (elapsed > warm_up) {
      *this = Meter();
      warm_ = true;
    }
    return true;
  }
  double nanoseconds() const { return nanoseconds_; }

 private:
  Clock::time_point began_ = Clock::now();
  bool warm_ = false;
  std::size_t trips_ = 0;
  double nanoseconds_ = 0;
};

struct Order {
  std::string item;
  int quantity = 0;
  double price = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, item, quantity, price)

constexpr State waiting{"waiting"};

struct Server {
  static void echo(Dialog& dialog, const Message& message) { dialog.send(tell, message); }
  static void echo_typed(Dialog& dialog, const Message& message) { dialog.send(tell, message.content<Order>()); }

  static constexpr auto opaque = protocol<Server>("echo", {{start, ask_one, &Server::echo, finish}});
  static constexpr auto typed = protocol<Server>("typed", {{start, ask_one, &Server::echo_typed, finish}});
  static constexpr auto holding =
      protocol<Server>("hold", {{start, ask_one, &Server::echo, waiting}, {waiting, cancel, no_action, finish}});
  static constexpr auto protocols = serves(opaque, typed, holding);
};

/// Each request opens a conversation of its own, and a dialog at the server.
struct Client {
  struct Load {
    std::string server = "server";
    int in_flight = 1;
    bool typed = false;
    std::string content = std::string(small_bytes, 'x');
    Meter meter;
  };

  static void ask(Dialog& dialog, const Load& load) {
    if (load.typed) {
      dialog.ask(load.server, "typed", ask_one, Order{"a bolt, 8 mm, stainless", 12, 0.25});
    } else {
      dialog.ask(load.server, "echo", ask_one, bytes(load.content));
    }
  }
  static void begin(Dialog& dialog, const Message&, Load& load) {
    load.meter = Meter();
    for (int i = 0; i < load.in_flight; ++i) ask(dialog, load);
  }
  static void again(Dialog& dialog, const Message& answer, Load& load) {
    if (load.typed ? answer.content<Order>().quantity != 12 : answer.bytes().size() != load.content.size()) {
      throw Failure("the answer is wrong");
    }
    if (load.meter.count()) return ask(dialog, load);
    dialog.send(tell, load.meter.nanoseconds());
    dialog.go(finish);
  }
  static void hold(Dialog& dialog, const Message&) { dialog.ask("server", "hold", ask_one); }

  // clang-format off
  static constexpr auto timing = protocol<Client, Load>("timing", {
      {start,   on_begin,         &Client::begin, waiting},
      {waiting, from_child(tell), &Client::again, either(stay, finish)},
  });
  static constexpr auto holding = protocol<Client>("holding", {
      {start,   on_begin,         &Client::hold, waiting},
      {waiting, from_child(tell), &Server::echo, stay},
      {waiting, cancel,           no_action,     finish},
  });
  // clang-format on
};

double time_client(const AgentHandle& client, Client::Load load) {
  return client.issue(Client::timing, std::move(load)).answer().content<double>();
}

struct Company {
  Placement placement = Placement::own_thread;
  int open_dialogs = 0;
  int idle_agents = 0;
};

double one_process(Client::Load load, Company company = {}) {
  std::vector<Conversation> open;
  Federation federation;
  for (int i = 0; i < company.idle_agents; ++i) federation.add("idle", std::make_shared<Server>(), {.numbered = true});
  federation.add("server", std::make_shared<Server>(), {.placement = company.placement});
  const AgentHandle client = federation.add("client", std::make_shared<Client>(), {.placement = company.placement});
  open.reserve(static_cast<std::size_t>(company.open_dialogs));
  for (int i = 0; i < company.open_dialogs; ++i) open.push_back(client.issue(Client::holding));
  for (const Conversation& conversation : open) conversation.answer();
  return time_client(client, std::move(load));
}

/// A second process, and a pipe each way. Make it before any thread.
class Helper {
 public:
  explicit Helper(const std::function<void(const Helper&)>& body) {
    std::array<int, 2> down{};
    std::array<int, 2> up{};
    if (pipe(down.data()) != 0 || pipe(up.data()) != 0) throw Failure("cannot make a pipe");
    process_ = fork();
    in_ = process_ == 0 ? down[0] : up[0];
    out_ = process_ == 0 ? up[1] : down[1];
    close(process_ == 0 ? down[1] : down[0]);
    close(process_ == 0 ? up[0] : up[1]);
    if (process_ != 0) return;
    body(*this);
    _exit(0);
  }
  ~Helper() {
    close(out_);
    waitpid(process_, nullptr, 0);
  }

  void say(const std::string& text) const {
    if (write(out_, text.data(), text.size()) < 0) throw Failure("cannot write to a pipe");
  }
  /// Returns nothing once the other side is done.
  std::string hear() const {
    std::array<char, 256> text{};
    return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(read(in_, text.data(), text.size()), 0))};
  }

 private:
  pid_t process_;
  int in_;
  int out_;
};

double two_processes(const std::filesystem::path& folder, Client::Load load) {
  const Helper node([&](const Helper& parent) {
    Federation federation = Federation::serve(folder);
    federation.add("server", std::make_shared<Server>());
    parent.say("ready");
    parent.hear();
  });
  node.hear();
  Federation federation = Federation::join(folder);
  return time_client(federation.add("client", std::make_shared<Client>()), std::move(load));
}

double two_nodes(Client::Load load) {
  const KeyPair near_keys = KeyPair::generate();
  const KeyPair far_keys = KeyPair::generate();
  const Helper far([&](const Helper& parent) {
    Federation federation;
    federation.add("server", std::make_shared<Server>(), {.exports = {.peers = true}});
    Ncc ncc(federation, {.name = "far", .keys = far_keys});
    ncc.set_peers({{"near", "", near_keys.public_key}});
    parent.say("127.0.0.1:" + std::to_string(ncc.port()));
    parent.hear();
  });
  Federation federation;
  Ncc ncc(federation, {.name = "near", .keys = near_keys});
  ncc.set_peers({{"far", far.hear(), far_keys.public_key}});
  federation.ask(facilitator_name, links_protocol, subscribe).answer();
  load.server = "server@far";
  return time_client(federation.add("client", std::make_shared<Client>()), std::move(load));
}

/// Sends pages that shrink to about a third, all at once.
struct Pager {
  static constexpr std::size_t page_bytes = std::size_t{256} << 10;

  Pager() {
    std::mt19937 engine;  // NOLINT(bugprone-random-generator-seed): the same page every time.
    for (std::size_t i = 0; i < page_bytes; i += 4) page[i] = static_cast<char>(engine());
  }
  void send(Dialog& dialog, const Message& count) const {
    for (int i = count.content<int>(); i > 0; --i) dialog.send(tell, bytes(page));
  }

  std::string page = std::string(page_bytes, 0);
  static constexpr auto protocol = aques::protocol<Pager>("pages", {{start, stream_all, &Pager::send, finish}});
};

/// Times a new link's first transfer through a relay of the given rate. Before that figure, it prints the share of the
/// bytes that crossed, the rate that the link measured, and the seconds that a small question took meanwhile.
double first_transfer(double rate, int pages) {
  const KeyPair near_keys = KeyPair::generate();
  const KeyPair far_keys = KeyPair::generate();
  Federation near;
  Federation far;
  far.add("server", std::make_shared<Server>(), {.exports = {.peers = true}});
  far.add("pager", std::make_shared<Pager>(), {.exports = {.peers = true}});
  Ncc near_ncc(near, {.name = "near", .keys = near_keys});
  Ncc far_ncc(far, {.name = "far", .keys = far_keys});
  const test::Relay relay(far_ncc.port(), rate);
  far_ncc.set_peers({{"near", "", near_keys.public_key}});
  near_ncc.set_peers(
      {{"far", rate > 0 ? relay.address() : "127.0.0.1:" + std::to_string(far_ncc.port()), far_keys.public_key}});
  near.ask(facilitator_name, links_protocol, subscribe).answer();

  const Clock::time_point began = Clock::now();
  const Conversation stream = near.ask("pager@far", "pages", stream_all, pages);
  for (int i = 0; i < pages / 4; ++i) stream.answer();
  const Clock::time_point asked = Clock::now();
  near.ask("server@far", "echo", ask_one).wait();
  const std::chrono::duration<double> waited = Clock::now() - asked;
  stream.wait();
  const std::chrono::duration<double, std::nano> elapsed = Clock::now() - began;
  const LinkStatus link = far.status().links.at(0);
  std::cout << "figures " << static_cast<double>(link.bytes_sent) / pages / Pager::page_bytes << ' '
            << link.bytes_per_second << ' ' << waited.count() << '\n';
  return elapsed.count() / pages;
}

/// Echoes until it gets an empty message.
void zeromq_server(zmq::socket_t& socket) {
  for (zmq::message_t message; socket.recv(message) && !message.empty();) socket.send(message, zmq::send_flags::none);
}

double zeromq_client(zmq::context_t& context, const std::string& address, int in_flight, std::size_t size) {
  zmq::socket_t socket(context, zmq::socket_type::dealer);
  socket.connect(address);
  const std::string content(size, 'x');
  for (int i = 0; i < in_flight; ++i) socket.send(zmq::buffer(content));
  Meter meter;
  zmq::message_t answer;
  while (socket.recv(answer) && meter.count()) socket.send(zmq::buffer(content));
  for (int i = 1; i < in_flight; ++i) std::ignore = socket.recv(answer);
  socket.send(zmq::const_buffer());
  return meter.nanoseconds();
}

double zeromq_threads(int in_flight) {
  zmq::context_t context;
  zmq::socket_t socket(context, zmq::socket_type::dealer);
  socket.bind("inproc://server");
  const std::jthread server([&] { zeromq_server(socket); });
  return zeromq_client(context, "inproc://server", in_flight, small_bytes);
}

double zeromq_processes(const std::string& address, int in_flight, std::size_t size = small_bytes) {
  const Helper server([&](const Helper& parent) {
    zmq::context_t context;
    zmq::socket_t socket(context, zmq::socket_type::dealer);
    socket.bind(address);
    parent.say(socket.get(zmq::sockopt::last_endpoint));
    zeromq_server(socket);
  });
  zmq::context_t context;
  return zeromq_client(context, server.hear(), in_flight, size);
}

double start_and_stop() {
  constexpr int rounds = 200;
  const Clock::time_point began = Clock::now();
  for (int round = 0; round < rounds; ++round) {
    Federation federation;
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "server"})
      federation.add(name, std::make_shared<Server>());
    federation.ask("server", "echo", ask_one).wait();
  }
  return std::chrono::duration<double, std::nano>(Clock::now() - began).count() / rounds;
}

}  // namespace

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc == 3 ? argv[2] : "";
  const std::string ipc = "ipc://" + (folder / "zeromq").string();
  constexpr std::size_t megabyte = std::size_t{1} << 20;
  const Company on_router{.placement = Placement::router_thread};
  const std::map<std::string, std::function<double()>> cases{
      {"threads", [] { return one_process({.in_flight = many}); }},
      {"threads-json", [] { return one_process({.in_flight = many, .typed = true}); }},
      {"threads-dialogs", [] { return one_process({.in_flight = many}, {.open_dialogs = 100'000}); }},
      {"threads-idle", [] { return one_process({.in_flight = many}, {.idle_agents = 200}); }},
      {"threads-zeromq", [] { return zeromq_threads(many); }},
      {"router", [&] { return one_process({}, on_router); }},
      {"router-json", [&] { return one_process({.typed = true}, on_router); }},
      {"router-zeromq", [] { return zeromq_threads(1); }},
      {"processes", [&] { return two_processes(folder, {}); }},
      {"processes-json", [&] { return two_processes(folder, {.typed = true}); }},
      {"processes-zeromq", [&] { return zeromq_processes(ipc, 1); }},
      {"megabyte", [&] { return two_processes(folder, {.content = std::string(megabyte, 'x')}); }},
      {"megabyte-zeromq", [&] { return zeromq_processes(ipc, 1, megabyte); }},
      {"nodes", [] { return two_nodes({.in_flight = many}); }},
      {"nodes-json", [] { return two_nodes({.in_flight = many, .typed = true}); }},
      {"nodes-pages", [] { return two_nodes({.in_flight = 8, .content = std::string(megabyte / 4, 'x')}); }},
      {"nodes-zeromq", [] { return zeromq_processes("tcp://127.0.0.1:*", many); }},
      {"link-loopback", [] { return first_transfer(0, 400); }},
      {"link-100", [] { return first_transfer(100e6 / 8, 100); }},
      {"link-1.5", [] { return first_transfer(1.5e6 / 8, 8); }},
      {"start", start_and_stop},
  };
  if (argc != 3 || !cases.contains(argv[1])) {
    std::cerr << "usage: messaging CASE SCRATCH_FOLDER\n";
    return 2;
  }
  const double nanoseconds = cases.at(argv[1])();
  std::cout << "nanoseconds " << std::fixed << nanoseconds << '\n';
}

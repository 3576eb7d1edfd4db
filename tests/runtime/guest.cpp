// A process for the tests to kill: a node, or an agent that keeps every path of the runtime busy.

#include <sys/prctl.h>
#include <unistd.h>

#include <aques/agent.hpp>
#include <csignal>

#include "ncc/ncc.hpp"

namespace {

using namespace aques;

constexpr State busy{"busy"};

struct Victim {
  static void ask(Dialog& dialog, const Message&) {
    static const std::string content(200'000, 'v');
    for (const std::size_t size : {10, 10, 10, 3000, 200'000})
      dialog.ask("echo", "echo", ask_one, bytes({content.data(), size}));
  }
  static void start_all(Dialog& dialog, const Message& message) {
    dialog.ask("holder", "hold", ask_one);
    for (int i = 0; i < 4; ++i) ask(dialog, message);
    dialog.send(ready);
  }
  /// Keeps each answer, and sends it on again.
  static void again(Dialog& dialog, const Message& answer, std::vector<Message>& kept) {
    if (kept.size() == 20) kept.clear();
    kept.push_back(answer);
    dialog.ask("echo", "echo", ask_one, answer);
  }

  // clang-format off
  static constexpr auto protocol = aques::protocol<Victim, std::vector<Message>>("load", {
      {start, request,           &Victim::start_all, busy},
      {busy,  from_child(tell),  &Victim::again,     stay},
      {busy,  from_child(ready), no_action,          stay},
      {busy,  cancel,            no_action,          finish},
  });
  // clang-format on
};

struct Sleeper {
  static void hold(Dialog& dialog, const Message&) { dialog.send(ready); }
  static constexpr auto protocol =
      aques::protocol<Sleeper>("hold", {{start, ask_one, &Sleeper::hold, busy}, {busy, cancel, no_action, finish}});
};

}  // namespace

// `node DIR SECRET_KEY PEER_ADDRESS PEER_KEY`, or the arguments of an agent.
int main(int argc, char** argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (argc != 6) return run<Victim>("victim", argc, argv);
  Federation federation = Federation::serve(argv[2]);
  federation.add("holder", std::make_shared<Sleeper>(), {.exports = {.peers = true}});
  Ncc ncc(federation, {.name = "far", .keys = KeyPair::from_secret(argv[3]), .listen_host = ""});
  ncc.set_peers({{"near", argv[4], argv[5]}});
  pause();
}

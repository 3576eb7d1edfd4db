// Processes that are killed, and what survives them.

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <list>
#include <random>

#include "facilitator/supervisor.hpp"
#include "tests/runtime/nodes.hpp"

namespace aques::test {
namespace {

std::string guest_program() { return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "guest"; }

/// A run of guest.cpp, which ends by `kill -9`.
class Guest {
 public:
  explicit Guest(std::vector<std::string> words) {
    words.insert(words.begin(), guest_program());
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    REQUIRE(posix_spawn(&id_, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0);
  }
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;
  ~Guest() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

 private:
  pid_t id_ = 0;
};

/// Asks until the agent is there, and has said `ready`.
Conversation engage(Federation& federation, const std::string& agent, Performative verb) {
  for (const auto limit = Clock::now() + patience;; std::this_thread::sleep_for(200us)) {
    Conversation conversation = federation.ask(agent, "", verb);
    if (said(conversation) == "ready") return conversation;
    REQUIRE(Clock::now() < limit);
  }
}

constexpr State running{"running"};

/// Keeps numbered messages going round through the echo, and checks that each comes back once and in order.
struct Survivor {
  struct Count {
    std::size_t sent = 0;
    std::size_t received = 0;
    bool stopping = false;
  };
  static std::string numbered(std::size_t number) {
    return std::to_string(number) +
           std::string(number % 16 == 0 ? 70'000 : number % 700, static_cast<char>('a' + number % 26));
  }
  static void send(Dialog& dialog, Count& count) { dialog.ask("echo", "echo", ask_one, bytes(numbered(count.sent++))); }
  static void begin(Dialog& dialog, const Message&, Count& count) {
    for (int i = 0; i < 16; ++i) send(dialog, count);
  }
  static void check(Dialog& dialog, const Message& message, Count& count) {
    if (message.bytes() != numbered(count.received++))
      throw Failure("a message was lost, repeated, reordered or damaged");
    if (!count.stopping) return send(dialog, count);
    if (count.received < count.sent) return;
    dialog.send(eos, count.received);
    dialog.go(finish);
  }
  static void stop(Dialog&, const Message&, Count& count) { count.stopping = true; }

  // clang-format off
  static constexpr auto circling = protocol<Survivor, Count>("circle", {
      {start,   on_begin,         &Survivor::begin, running},
      {running, from_child(tell), &Survivor::check, either(stay, finish)},
      {running, discard,          &Survivor::stop,  stay},
  });
  // clang-format on
};

}  // namespace

TEST_CASE("a thousand agents are killed at random moments under load, and the rest lose nothing") {
  const Folder folder;
  Federation node = Federation::serve(folder.path);
  Federation other = Federation::join(folder.path);
  const auto holder = std::make_shared<Holder>();
  node.add("echo", std::make_shared<Echo>());
  node.add("holder", holder);
  const std::array circles{node.add("near", std::make_shared<Survivor>()).issue(Survivor::circling),
                           other.add("far", std::make_shared<Survivor>()).issue(Survivor::circling)};

  constexpr int at_once = 8;
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): the moments vary by themselves.
  for (int kills = 0; kills < 1000; kills += at_once) {
    const auto name = [](int i) { return "victim-" + std::to_string(i); };
    std::list<Guest> victims;
    std::vector<Conversation> loads;
    loads.reserve(at_once);
    for (int i = 0; i < at_once; ++i) victims.emplace_back(std::vector<std::string>{folder.path, "--name", name(i)});
    for (int i = 0; i < at_once; ++i) loads.push_back(engage(node, name(i), request));
    for (int i = 0; i < at_once; ++i) {
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 1000));
      victims.pop_front();
    }
    for (int i = 0; i < at_once; ++i) REQUIRE(said(loads[i]) == "sorry agent \"" + name(i) + "\" has died");
  }

  for (const Conversation& circle : circles) {
    circle.send(discard);
    const Message end = next_of(circle);
    REQUIRE_MESSAGE(end.performative() == eos, describe(end));
    CHECK(end.content<int>() > 1000);
  }
  CHECK(eventually([&] { return holder->open == 0; }));
  CHECK(all_memory_returns(node));
}

TEST_CASE("a node's death is noticed by its guests and its peers, and it starts again at once") {
  const Folder folder;
  Site near("near", {.silence_limit = 3s});
  const KeyPair keys = KeyPair::generate();
  near.ncc->set_peers({{"far", "", keys.public_key}});
  std::optional<Guest> far;
  const auto start_far = [&] {
    far.emplace(
        std::vector<std::string>{"node", folder.path, keys.secret_key, near.id().address, near.id().public_key});
  };
  start_far();
  const Conversation remote = engage(near.federation, "holder@far", ask_one);
  std::atomic<bool> lost = false;
  Federation guest = Federation::join(folder.path, [&] { lost = true; });
  const Conversation local = engage(guest, "holder", ask_one);

  start_far();
  CHECK(said(local) == "sorry the node has stopped");
  CHECK(said(guest.ask("holder", "", ask_one)) == "sorry the node has stopped");
  CHECK(eventually([&] { return lost.load(); }));
  CHECK(said(remote).starts_with("sorry node \"far\" is down"));

  const Conversation again = engage(near.federation, "holder@far", ask_one);
  far.reset();
  CHECK(said(again) == "sorry node \"far\" is down: it fell silent");
  CHECK_FALSE(Federation::is_served(folder.path));
}

TEST_CASE("a supervised program is started again, within its limit") {
  const Folder folder;
  Federation node = Federation::serve(folder.path);
  Supervisor supervisor(folder.path);
  supervisor.set_programs({{"ward", {guest_program()}, 2}, {"missing", {"./no-such-program"}, 1}});
  const auto process_id = [&] {
    const auto agents = node.status().agents;
    const auto found = std::ranges::find(agents, "ward", &AgentStatus::name);
    return found == agents.end() ? 0 : found->process_id;
  };
  int last = 0;
  for (int life = 0; life < 3; ++life) {
    int id = 0;
    REQUIRE(eventually([&] { return (id = process_id()) != 0 && id != last; }));
    kill(last = id, SIGKILL);
  }
  CHECK(eventually([&] { return supervisor.given_up() == std::vector<std::string>{"ward", "missing"}; }));

  supervisor.set_programs({{"ward", {guest_program()}, 3}});
  CHECK(eventually([&] { return process_id() != 0 && process_id() != last; }));
  supervisor.set_programs({});
  CHECK(eventually([&] { return process_id() == 0; }));
}

}  // namespace aques::test

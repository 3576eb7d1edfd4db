// Agents on real threads.

#include <list>
#include <mutex>

#include "tests/runtime/support.hpp"

namespace aques::test {
namespace {

constexpr State streaming{"streaming"};
constexpr std::size_t page_bytes = std::size_t{256} << 10;

std::string page_of(int number, std::size_t size = page_bytes) {
  return std::string(size, static_cast<char>('a' + number % 26));
}

/// Streams as many pages as it is asked for, from a worker, against credit.
struct Pager {
  void open(Dialog& dialog, const Message& message, Job& job) {
    job = dialog.work([this, count = message.content<int>()](Worker& worker) {
      ++running;
      for (int i = 0; i < count && worker.take_credit(); ++i) worker.post(tell, take(page_of(i), "page"));
      worker.post(eos, count);
      --running;
    });
  }
  static void grant(Dialog&, const Message& message, Job& job) { job.grant(message.content<std::size_t>()); }
  static void pass(Dialog& dialog, const Message& message) { dialog.send(message.performative(), message); }

  std::atomic<int> running = 0;
  // clang-format off
  static constexpr auto protocol = aques::protocol<Pager, Job>("pages", {
      {start,     stream_all,      &Pager::open,  streaming},
      {streaming, credit,          &Pager::grant, stay},
      {streaming, from_self(tell), &Pager::pass,  stay},
      {streaming, from_self(eos),  &Pager::pass,  finish},
  });
  // clang-format on
};

/// Sends a numbered flood from a single action, and counts that of its partner.
struct Flooder {
  struct Order {
    std::string partner;
    int count = 0;
    std::size_t size = 0;
  };
  static void flood(Dialog& dialog, const Message&, Order& order) {
    const Child partner = dialog.ask(order.partner, request);
    for (int i = 0; i < order.count; ++i) dialog.send(partner, tell, bytes(page_of(i, order.size)));
    dialog.send(partner, eos);
    dialog.send(ready);
  }
  static void count(Dialog&, const Message& message, int& seen) {
    if (message.bytes() != page_of(seen++, message.bytes().size())) throw Failure("out of order");
  }
  static void report(Dialog& dialog, const Message&, int& seen) { dialog.send(tell, seen); }

  // clang-format off
  static constexpr auto flooding = aques::protocol<Flooder, Order>("flood", {
      {start,     on_begin,         &Flooder::flood, streaming},
      {streaming, from_child(tell), &Echo::answer,   finish},
  });
  static constexpr auto protocol = aques::protocol<Flooder, int>("flood", {
      {start,     request, no_action,        streaming},
      {streaming, tell,    &Flooder::count,  stay},
      {streaming, eos,     &Flooder::report, finish},
  });
  // clang-format on
};

// clang-format off
constexpr auto counting = protocol<Staller, int>("flood", {
    {start,     request, no_action,        streaming},
    {streaming, tell,    &Flooder::count,  stay},
    {streaming, eos,     &Flooder::report, finish},
});
// clang-format on

/// Answers with a number of pages of one size and `eos`, all from one action, once `go` publishes `next`.
struct Burster {
  struct Order {
    std::pair<int, std::size_t> pages;
    Subscription subscription;
  };
  void open(Dialog& dialog, const Message& message, Order& order) {
    order = {message.content<std::pair<int, std::size_t>>(), go.subscribe(dialog)};
    opened = true;
  }
  void burst(Dialog& dialog, const Message&, Order& order) {
    for (int i = 0; i < order.pages.first; ++i) dialog.send(tell, bytes(page_of(i, order.pages.second)));
    dialog.send(eos);
    done = true;
  }

  Topic go;
  std::atomic<bool> opened = false;
  std::atomic<bool> done = false;
  static constexpr auto protocol = aques::protocol<Burster, Order>(
      "burst", {{start, stream_all, &Burster::open, streaming}, {streaming, from_self(next), &Burster::burst, finish}});
};

/// Tells where a content lies, after passing it along from "first" to "second" to "last".
struct Locator {
  static void locate(Dialog& dialog, const Message& message) {
    dialog.send(tell, reinterpret_cast<std::uintptr_t>(message.bytes().data()));
    if (dialog.agent() == "last") return dialog.go(finish);
    dialog.ask(dialog.agent() == "first" ? "second" : "last", ask_all, message);
  }
  static void pass(Dialog& dialog, const Message& message) {
    dialog.send(tell, message);
    if (dialog.open_children() == 0) dialog.go(finish);
  }
  static constexpr auto protocol =
      aques::protocol<Locator>("locate", {{start, ask_all, &Locator::locate, streaming},
                                          {streaming, from_child(tell), &Locator::pass, either(stay, finish)}});
};

}  // namespace

TEST_CASE("one agent answers alike in all three placements") {
  const Folder folder;
  Federation node = Federation::serve(folder.path);
  Federation guest = Federation::join(folder.path);
  node.add("thread", std::make_shared<Echo>());
  node.add("router", std::make_shared<Echo>(), {.placement = Placement::router_thread});
  // Each mapping gets one agent: ThreadSanitizer cannot follow an order that is made through another mapping.
  Federation other = Federation::join(folder.path);
  other.add("process", std::make_shared<Echo>());
  for (Federation* asker : {&node, &guest}) {
    for (const char* name : {"thread", "ROUTER", "process"}) {
      for (const std::size_t size : {0UL, 1UL, 500UL, 5000UL, 70'000UL, 1UL << 20, max_content_bytes}) {
        const Message answer = asker->ask(name, "echo", ask_one, bytes(page_of(1, size), "page")).answer();
        CHECK((answer.bytes() == page_of(1, size)));
        CHECK(answer.language() == "page");
        CHECK(same_word(answer.sender(), name));
      }
    }
  }
  CHECK(all_memory_returns(node));
}

TEST_CASE("names are checked, unique, and free again after removal") {
  Federation federation;
  federation.add("echo", std::make_shared<Echo>());
  CHECK_THROWS_WITH(federation.add("Echo", std::make_shared<Echo>()), "an agent named \"Echo\" exists");
  CHECK_THROWS_WITH(federation.add("a@b", std::make_shared<Echo>()), "\"a@b\" cannot be the name of an agent");
  CHECK(federation.add("gui", std::make_shared<Echo>(), {.numbered = true}).name() !=
        federation.add("gui", std::make_shared<Echo>(), {.numbered = true}).name());
  // The notice of the old agent's departure must not hit a question to the new one.
  for (int i = 0; i < 300; ++i) {
    REQUIRE(said(federation.ask("echo", "echo", ask_one, 1)) == "tell 1");
    federation.remove("echo");
    federation.add("echo", std::make_shared<Echo>(), {.placement = Placement(i % 2)});
  }
  federation.remove("echo");
  CHECK(said(federation.ask("echo", "echo", ask_one)) == "sorry there is no agent \"echo\"");
  CHECK(said(federation.ask("echo@far", "echo", ask_one)) == "sorry there is no agent \"echo@far\"");
}

TEST_CASE("a content past the limit is refused") {
  Federation federation;
  CHECK_THROWS_WITH(std::ignore = federation.ask("x", "", ask_one, bytes(page_of(0, max_content_bytes + 1))),
                    "a message's content has 16777217 bytes, and the limit is 16777216");
}

TEST_CASE("a large content is passed on without a copy") {
  Federation federation;
  for (const char* name : {"first", "second", "last"}) federation.add(name, std::make_shared<Locator>());
  const Conversation places = federation.ask("first", "", ask_all, bytes(page_of(0, 1 << 20)));
  const std::string first = said(places);
  CHECK(said(places) == first);
  CHECK(said(places) == first);
}

TEST_CASE("a worker streams against credit, and stops with its dialog") {
  Federation federation;
  const auto pager = std::make_shared<Pager>();
  federation.add("pager", pager);
  const Conversation stream = federation.ask("pager", "pages", stream_all, 3);
  stream.send(credit, 2);
  CHECK((next_of(stream).bytes() == page_of(0)));
  CHECK((next_of(stream).bytes() == page_of(1)));
  CHECK_FALSE(stream.receive(20ms).has_value());
  SUBCASE("to its end") {
    stream.send(credit, 5);
    CHECK((next_of(stream).bytes() == page_of(2)));
    CHECK(said(stream) == "eos 3");
    CHECK_FALSE(stream.receive().has_value());
  }
  SUBCASE("on cancel") {
    stream.cancel();
    CHECK(said(stream) == "sorry cancelled");
    CHECK(eventually([&] { return pager->running == 0; }));
  }
  SUBCASE("on removal, which waits for it") {
    federation.remove("pager");
    CHECK(pager->running == 0);
    CHECK(pager.use_count() == 1);
    CHECK(said(stream) == "sorry agent \"pager\" has stopped");
  }
  CHECK(all_memory_returns(federation));
}

TEST_CASE("streams whose pages are kept unread starve no other") {
  std::vector<Conversation> streams;
  Federation federation;
  federation.add("pager", std::make_shared<Pager>());
  constexpr int pages = 4;
  for (int i = 0; i < 150; ++i) {
    streams.push_back(federation.ask("pager", "pages", stream_all, pages));
    streams.back().send(credit, pages);
  }
  std::vector<Message> kept;
  for (const Conversation& stream : streams) {
    for (int i = 0; i < pages; ++i) kept.push_back(next_of(stream));
    CHECK(said(stream) == "eos 4");
  }
  federation = Federation();
  for (std::size_t i = 0; i < kept.size(); ++i) CHECK((kept[i].bytes() == page_of(static_cast<int>(i % pages))));
}

TEST_CASE("two agents that flood each other both finish, in order") {
  Placement placement = Placement::own_thread;
  SUBCASE("on their own threads") {}
  SUBCASE("on the router's thread") { placement = Placement::router_thread; }
  Federation federation;
  const AgentHandle a = federation.add("a", std::make_shared<Flooder>(), {.placement = placement});
  const AgentHandle b = federation.add("b", std::make_shared<Flooder>(), {.placement = placement});
  for (const auto& [count, size] : {std::pair{30'000, 8UL}, {4000, 2000UL}, {400, 70'000UL}}) {
    const Conversation from_a = a.issue(Flooder::flooding, {"b", count, size});
    const Conversation from_b = b.issue(Flooder::flooding, {"a", count, size});
    for (const Conversation* flood : {&from_a, &from_b}) {
      CHECK(said(*flood) == "ready");
      CHECK(said(*flood) == "tell " + std::to_string(count));
    }
  }
  CHECK(all_memory_returns(federation));
}

TEST_CASE("a stalled receiver holds up nobody else, and loses nothing") {
  std::size_t size = 8;
  int count = 20'000;
  SUBCASE("with small messages") {}
  SUBCASE("with pages") { std::tie(size, count) = std::pair(70'000, 400); }
  Federation federation;
  Stall slow(federation, "slow", serves(counting));
  const AgentHandle sender = federation.add("sender", std::make_shared<Flooder>());
  federation.add("quick", std::make_shared<Flooder>());

  const Conversation held = sender.issue(Flooder::flooding, {"slow", count, size});
  CHECK(said(held) == "ready");
  const Conversation other = sender.issue(Flooder::flooding, {"quick", 10'000, 8});
  CHECK(said(other) == "ready");
  CHECK(said(other) == "tell 10000");
  slow.end();
  CHECK(said(held) == "tell " + std::to_string(count));
}

TEST_CASE("a principal survives a child dialog") {
  Federation federation;
  federation.add("echo", std::make_shared<Echo>());
  federation.install(std::make_shared<Proxy>());
  CHECK(said(federation.ask(facilitator_name, "proxy", ask_one, bytes("echo"), Principal::user("ada"))) ==
        "tell facilitator for user ada");
}

TEST_CASE("a folder has one node, which leaves nothing behind") {
  const Folder folder;
  const std::filesystem::path deep = folder.path / std::string(200, 'x');
  std::filesystem::create_directory(deep);
  CHECK_FALSE(Federation::is_served(deep));
  CHECK_THROWS_WITH(Federation::join(deep), doctest::Contains("no node is running in"));
  {
    const Federation node = Federation::serve(deep);
    CHECK(Federation::is_served(deep));
    CHECK_THROWS_WITH(Federation::serve(deep), doctest::Contains("a node is already running in"));
    CHECK(Federation::is_served(deep));
  }
  CHECK(std::filesystem::is_empty(deep));
}

TEST_CASE("an observer sees each message, in the node's process or another") {
  const Folder folder;
  Federation node = Federation::serve(folder.path);
  Federation guest = Federation::join(folder.path);
  const AgentHandle echo = node.add("echo", std::make_shared<Echo>());
  for (Federation* watcher : {&node, &guest}) {
    std::mutex mutex;
    std::vector<std::string> seen;
    const Observation observation = watcher->observe([&](const TraceEvent& event) {
      const std::scoped_lock lock(mutex);
      if (event.sender == "echo") seen.push_back(event.performative + " " + event.receiver + " " + event.content);
    });
    echo.ask("echo", "echo", ask_one, 7).wait();
    REQUIRE(eventually([&] {
      const std::scoped_lock lock(mutex);
      return seen.size() == 2;
    }));
    CHECK(seen == std::vector<std::string>{"ask-one echo 7", "tell echo 7"});
  }
}

TEST_CASE("several stalled receivers leave their sender blocks and pages of every size") {
  Federation federation;
  federation.add("echo", std::make_shared<Echo>());
  const AgentHandle sender = federation.add("sender", std::make_shared<NoAgent>());
  int count = 0;
  std::size_t size = 0;
  SUBCASE("blocks") { std::tie(count, size) = std::pair(1200, 8); }
  SUBCASE("small pages") { std::tie(count, size) = std::pair(300, 2000); }
  SUBCASE("middle pages") { std::tie(count, size) = std::pair(150, 5000); }
  SUBCASE("large pages") { std::tie(count, size) = std::pair(60, 70'000); }
  SUBCASE("the largest pages") { std::tie(count, size) = std::pair(3, 1'200'000); }
  std::list<Stall> stalls;
  for (int i = 0; i < 10; ++i) {
    const Stall& stall = stalls.emplace_back(federation, "slow-" + std::to_string(i), serves(counting));
    sender.issue(spamming, {stall.agent().name(), count, size}).wait();
  }
  for (int i = 0; i < 50; ++i)
    REQUIRE(next_of(sender.ask("echo", "echo", ask_one, bytes(page_of(i, size)))).bytes().size() == size);
  stalls.clear();
  CHECK(all_memory_returns(federation));
}

TEST_CASE("what an agent has sent to a full receiver arrives after it has left") {
  const Folder folder;
  Federation node = Federation::serve(folder.path);
  std::optional<Federation> guest;
  AgentOptions options;
  SUBCASE("from its own thread") {}
  SUBCASE("from the router's thread") { options.placement = Placement::router_thread; }
  SUBCASE("from a process that has gone too") { guest = Federation::join(folder.path); }
  for (const auto& [count, size] : {std::pair{6000, 8UL}, {300, 70'000UL}}) {
    if (guest) guest = Federation::join(folder.path);
    Federation& home = guest ? *guest : node;
    const auto burster = std::make_shared<Burster>();
    home.add("leaver", burster, options);
    Stall slow(node, "slow", {});
    slow.end();
    const Conversation stream = slow.agent().ask("leaver", "burst", stream_all, std::pair(count, size));
    REQUIRE(eventually([&] { return burster->opened.load(); }));
    slow.begin();
    burster->go.publish(next);
    REQUIRE(eventually([&] { return burster->done.load(); }));
    home.remove("leaver");
    if (guest) guest = Federation();
    slow.end();
    for (int i = 0; i < count; ++i) REQUIRE((next_of(stream).bytes() == page_of(i, size)));
    CHECK(said(stream) == "eos");
    node.remove("slow");
  }
  CHECK(all_memory_returns(node));
}

}  // namespace aques::test

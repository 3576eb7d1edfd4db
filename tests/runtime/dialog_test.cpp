// Dialogs and matchmaking, stepped without threads.

#include <aques/fixture.hpp>

#include "tests/runtime/support.hpp"

namespace aques::test {
namespace {

constexpr State waiting{"waiting"}, hurried{"hurried", 5s};

/// All that has come once nothing is left to do.
std::string heard(Fixture& fixture, const Conversation& conversation) {
  fixture.run();
  std::string all;
  while (const std::optional<Message> message = conversation.receive({}))
    all += (all.empty() ? "" : "; ") + describe(*message);
  return conversation.ended() ? all + "." : all;
}

struct Moody {
  static void raise(Dialog&, const Message&) { throw Failure("no", "try later", {{"position", 7}}); }
  static void stray(Dialog& dialog, const Message&) { dialog.go(hurried); }
  static void remind(Dialog& dialog, const Message&) { dialog.after(2s, tell, "late"); }
  static void toil(Dialog& dialog, const Message&) {
    dialog.work([](Worker& worker) {
      worker.post(tell, "half");
      throw std::runtime_error("disk full");
    });
  }

  // clang-format off
  static constexpr auto protocol = aques::protocol<Moody>("moody", {
      {start,     ask_one,         &Moody::raise,  finish},
      {start,     ask_all,         no_action,      finish},
      {start,     ask_if,          &Moody::stray,  waiting},
      {start,     request,         &Moody::remind, hurried},
      {start,     achieve,         &Moody::toil,   waiting},
      {any_state, from_self(tell), &Echo::answer,  stay},
      {any_state, eos,             no_action,      finish},
  });
  // clang-format on
};

/// Spawns a child dialog per name, each of which asks that agent, and ends with the last.
struct Parent {
  struct Branch {
    std::string agent;
    Performative verb = ask_one;
  };
  static void branch(Dialog& dialog, const Message&, Branch& branch) { dialog.ask(branch.agent, branch.verb, 1); }
  static constexpr auto branching =
      aques::protocol<Parent, Branch>("branch", {{start, on_begin, &Parent::branch, waiting},
                                                 {waiting, from_child(tell), &Echo::answer, finish},
                                                 {waiting, from_child(ready), no_action, stay}});

  static void fan_out(Dialog& dialog, const Message& message) {
    for (const auto& agent : message.content<std::vector<std::string>>()) dialog.spawn(branching, {agent});
    if (message.performative() == ask_if) dialog.go(finish);
  }
  static constexpr auto protocol = aques::protocol<Parent>(
      "parent",
      {{start, anything, &Parent::fan_out, waiting}, {waiting, from_child(tell), &relay_reply, either(stay, finish)}});
};

struct Ticker {
  Topic ticks;
  int square(const Message& question) const { return question.content<int>() * question.content<int>(); }
};

using Names = std::vector<std::string>;

}  // namespace

TEST_CASE_FIXTURE(Fixture, "every dialog ends, and says why") {
  add("moody", std::make_shared<Moody>());
  const Conversation thrown = ask("moody", "", ask_one);
  run();
  const Failure failure = next_of(thrown).failure();
  CHECK(failure.hint() == "try later");
  CHECK(failure.details() == nlohmann::json{{"position", 7}});

  CHECK(heard(*this, ask("moody", "", ask_all)) == R"(sorry agent "moody" ended the dialog without an answer.)");
  CHECK(heard(*this, ask("moody", "", ask_if)) ==
        R"(sorry the row of the protocol "moody" does not lead to "hurried".)");
  CHECK(heard(*this, ask("moody", "", insert)) == R"(error agent "moody" does not expect insert.)");
  CHECK(heard(*this, ask("moody", "other", ask_one)).ends_with(R"(under the protocol "other".)"));
  CHECK(heard(*this, ask("moody", "", achieve)) == R"(tell "half"; sorry disk full.)");
  CHECK(status().blocks_in_use == 1);
}

TEST_CASE_FIXTURE(Fixture, "timers and timeouts follow the clock, and an initiator cannot pass for them") {
  add("moody", std::make_shared<Moody>());
  const Conversation conversation = ask("moody", "", request);
  advance(1999ms);
  conversation.send(tell, "forged");
  CHECK(heard(*this, conversation) ==
        R"(error agent "moody" does not expect tell in the state "hurried" of the protocol "moody")");
  advance(1ms);
  CHECK(heard(*this, conversation) == R"(tell "late")");
  advance(4999ms);
  CHECK(heard(*this, conversation).empty());
  SUBCASE("it times out") {
    advance(1ms);
    CHECK(heard(*this, conversation).starts_with(R"(sorry agent "moody" timed out in the state "hurried")"));
  }
  SUBCASE("it ends, and a late message is harmless") {
    conversation.send(eos);
    conversation.send(credit);
    advance(1h);
    CHECK(heard(*this, conversation) == ".");
  }
}

TEST_CASE_FIXTURE(Fixture, "child dialogs end with their parent") {
  const auto holder = std::make_shared<Holder>();
  add("holder", holder);
  add("echo", std::make_shared<Echo>());
  add("parent", std::make_shared<Parent>());
  CHECK(heard(*this, ask("parent", "", ask_all, Names{"echo", "echo"})) == "tell 1; tell 1.");

  const Conversation open = ask("parent", "", ask_all, Names{"holder", "echo", "holder"});
  CHECK(heard(*this, open) == "tell 1");
  CHECK(holder->open == 2);
  open.cancel();
  run();
  CHECK(holder->open == 0);

  CHECK(heard(*this, ask("parent", "", ask_all, Names{"holder", "nobody"})) == R"(sorry there is no agent "nobody".)");
  CHECK(holder->open == 0);

  const std::size_t before = messages().size();
  heard(*this, ask("parent", "", ask_if, Names{"holder"}));
  CHECK(std::ranges::count(std::span(messages()).subspan(before), "holder", &TraceEvent::receiver) == 0);
}

TEST_CASE_FIXTURE(Fixture, "ready-made protocols") {
  add("counter", std::make_shared<Counter>());
  CHECK(heard(*this, ask("counter", "count", ask_one, 3)) == "tell 1.");
  CHECK(heard(*this, ask("counter", "count", ask_one, 0)) == "sorry there is no answer.");
  CHECK(heard(*this, ask("counter", "count", ask_all, 3)) == "tell [1,2,3].");
  CHECK(heard(*this, ask("counter", "count", stream_all, 2)) == "tell 1; tell 2; eos.");
  const Conversation longer_than_a_ring = ask("counter", "count", stream_all, 3000);
  advance(1s);
  CHECK(heard(*this, longer_than_a_ring).ends_with("tell 3000; eos."));
  for (const auto& [verb, answers] : {std::pair{rest, "tell 2; tell 3; eos."}, {discard, "eos."}}) {
    const Conversation paced = ask("counter", "count", standby, enclose(stream_all, "", 3));
    paced.send(next);
    CHECK(heard(*this, paced) == "ready; tell 1");
    paced.send(verb);
    CHECK(heard(*this, paced) == answers);
  }

  static constexpr auto squaring = one_answer<Ticker, &Ticker::square>("square");
  static constexpr auto ticking = publication<Ticker, &Ticker::ticks>("ticks");
  const auto ticker = std::make_shared<Ticker>();
  add("ticker", {ticker, serves(squaring, ticking)});
  CHECK(heard(*this, ask("ticker", "", ask_one, 5)) == "tell 25.");
  const Conversation ticks = ask("ticker", "", subscribe);
  run();
  ticker->ticks.publish(tell, 1);
  ticker->ticks.publish(eos);
  CHECK(heard(*this, ticks) == "ready; tell 1; eos.");
}

TEST_CASE_FIXTURE(Fixture, "the facilitator brings agents together") {
  const AgentHandle asker = add("asker", std::make_shared<NoAgent>());
  const auto say = [&](const AgentHandle& agent, Performative verb, const Content& content) {
    return heard(*this, agent.ask(facilitator_name, "", verb, content));
  };
  CHECK(say(asker, broker_one, enclose(ask_one, "echo")) ==
        "sorry no agent has advertised that it takes this ask-one.");
  const AgentHandle a = add("a", std::make_shared<Echo>());
  const AgentHandle b = add("b", std::make_shared<Echo>());
  for (const AgentHandle& agent : {a, b}) CHECK(say(agent, advertise, enclose(ask_one, "")) == "tell.");

  CHECK(say(asker, recommend_one, enclose(ask_one, "echo")) == R"(tell "a".)");
  CHECK(say(asker, recommend_one, enclose(ask_one, "echo")) == R"(tell "b".)");
  CHECK(say(asker, recommend_all, enclose(ask_one, "echo")) == R"(tell ["a","b"].)");
  CHECK(say(asker, recommend_all, enclose(ask_all, "echo")) == "tell [].");
  CHECK(say(asker, broker_one, enclose(ask_one, "who")) == "tell asker for administrator.");
  CHECK(say(asker, broker_all, enclose(ask_one, "echo", 5)) == "tell 5; tell 5.");
  CHECK(say(asker, forward, enclose(ask_one, "echo", 6).with(":to b")) == "tell 6.");
  CHECK(say(asker, recruit_all, enclose(ask_one, "echo", 7)) == "tell 7; tell 7.");
  CHECK(say(asker, recruit_one, enclose(ask_one, "echo", 8)) == "tell 8.");
  CHECK(messages().back().sender != facilitator_name);

  CHECK(say(b, subscribe, bytes("(ask-one &key :content (news . *))", kqml_language)) == "tell.");
  CHECK(say(asker, publish, bytes("(ask-one :content (news 1))", kqml_language)) == "tell (news 1).");
  CHECK(say(asker, publish, bytes("(ask-one :content (olds 1))", kqml_language)) == ".");

  CHECK(say(a, unadvertise, enclose(ask_one, "")) == "tell.");
  CHECK(say(asker, recommend_all, enclose(ask_one, "")) == R"(tell ["b"].)");
  SUBCASE("unregister") { say(b, unregister, {}); }
  SUBCASE("leave") { remove("b"); }
  CHECK(say(asker, recommend_all, enclose(ask_one, "")) == "tell [].");
}

TEST_CASE_FIXTURE(Fixture, "broker-one gives work to the agent that has least") {
  const std::array holders{std::make_shared<Holder>(), std::make_shared<Holder>()};
  std::vector<Conversation> jobs;
  const auto hand_out = [&](int count) {
    for (int i = 0; i < count; ++i) jobs.push_back(ask(facilitator_name, "", broker_one, enclose(ask_one, "hold")));
    run();
  };
  for (const auto& holder : holders) {
    heard(*this,
          add("holder", holder, {.numbered = true}).ask(facilitator_name, "", advertise, enclose(ask_one, "hold")));
    hand_out(3);
  }
  CHECK(holders[1]->open == 3);
  hand_out(4);
  CHECK(holders[0]->open == 5);
  jobs.clear();
  run();
  CHECK(holders[0]->open + holders[1]->open == 0);
}

TEST_CASE("JSON that nests too deep is refused") {
  const Message deep({.performative = tell}, bytes(std::string(100'000, '[') + std::string(100'000, ']')));
  CHECK_THROWS_WITH(deep.json(), "the content is nested deeper than 256");
}

TEST_CASE("a table prints as text and as a diagram") {
  CHECK(to_text(Holder::protocol) ==
        "  state    message  new state\n"
        "  start    ask-one  holding\n"
        "  holding  cancel   finish\n");
  CHECK(to_mermaid(Holder::protocol) == "stateDiagram-v2\n  [*] --> holding: ask-one\n  holding --> [*]: cancel\n");
}

}  // namespace aques::test

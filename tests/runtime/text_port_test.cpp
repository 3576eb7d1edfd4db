// The text port, spoken to as TRIPS and pykqml agents speak.

#include "ncc/text_port.hpp"

#include <list>
#include <mutex>

#include "ncc/limits.hpp"
#include "ncc/text_agent.hpp"
#include "tests/runtime/nodes.hpp"
#include "tests/runtime/text_client.hpp"

namespace aques::test {
namespace {

struct Port {
  Port() {
    alice.say("(register :name Alice)");
    alice.sync();
  }

  Federation federation;
  TextPort port{federation, 0, [](std::string_view name) { return name == "later"; }};
  TextClient alice{port.port()};
  TextClient bob{port.port()};
};

constexpr AgentOptions for_text{.exports = {.text_port = true}};
constexpr State talking{"talking"};

void say_ready(Dialog& dialog, const Message&) { dialog.send(ready); }

// clang-format off
constexpr auto listening = protocol<Staller>("listen", {
    {start,   request, &say_ready, talking},
    {talking, tell,    no_action,  stay},
    {talking, eos,     no_action,  finish},
});
// clang-format on
constexpr auto late_echoing = protocol<Staller>("echo", {{start, ask_one, &Echo::answer, finish}});

/// Answers `evaluate` with a page, and then with another for each credit.
struct Source {
  void first(Dialog& dialog, const Message&) { send_page(dialog); }
  void more(Dialog& dialog, const Message& message) {
    largest_credit = std::max(largest_credit.load(), message.content<int>());
    for (int i = 0; i < std::min(message.content<int>(), 4000); ++i) send_page(dialog);
  }
  void send_page(Dialog& dialog) {
    dialog.send(tell, bytes(std::string(100'000, 'x'), "text"));
    ++pages;
  }

  std::atomic<int> pages = 0;
  std::atomic<int> largest_credit = 0;
  // clang-format off
  static constexpr auto protocol = aques::protocol<Source>("source", {
      {start,   evaluate, &Source::first,      talking},
      {talking, credit,   &Source::more,       stay},
      {talking, discard,  &standard::send_eos, finish},
  });
  // clang-format on
};

/// A content of the size of which shared memory holds the fewest.
std::string long_content() { return std::string(std::size_t{2} << 20, 'x'); }

/// A text client's agent without a socket, which spares a test the parsing of a hundred megabytes.
struct Unplugged {
  void say(const Message& message) const { TextAgent::hear(agent, {message}); }
  Expression hear() {
    REQUIRE(written.try_acquire_for(patience));
    const std::scoped_lock lock(mutex);
    return lines.at(read++);
  }
  void write(const Expression& line) {
    const std::scoped_lock lock(mutex);
    lines.push_back(line);
    written.release();
  }

  std::mutex mutex;
  std::vector<Expression> lines;
  std::size_t read = 0;
  std::counting_semaphore<> written{0};
  Federation federation;
  AgentHandle agent =
      federation.add("alice",
                     {std::make_shared<TextAgent>(TextAgent::Line{[this](const Expression& line) { write(line); },
                                                                  [](std::string_view) { return false; }}),
                      TextAgent::protocols()},
                     {.exports = {.text_port = true}, .text_client = true});
};

}  // namespace

TEST_CASE_FIXTURE(Port, "text agents subscribe, request and reply among themselves") {
  bob.say("(register :name Echo)");
  bob.say("(subscribe :content (request &key :content (echo . *)))");
  bob.say("(tell :content (module-status ready))");
  bob.sync();
  alice.write("; a comment (\n(REQUEST :reply-with t\n  :content (Echo |a b| ONT::X \"q\\\"");
  alice.write(")\" #3\"é)( () 'x))");
  CHECK(bob.hear() ==
        R"x((REQUEST :sender Alice :receiver Echo :content (Echo |a b| ONT::X "q\")" "é)(" () 'x) :reply-with t))x");
  bob.say("(reply :content (done) :receiver ALICE :in-reply-to t)");
  CHECK(alice.hear() == "(reply :sender Echo :receiver ALICE :content (done) :in-reply-to t)");
  alice.say("(request :content (other 1))");
  alice.say("(error :receiver Echo :comment \"unexpected performative: reply\")");
  CHECK(bob.hear().starts_with("(error :sender Alice"));
  alice.sync();
}

TEST_CASE_FIXTURE(Port, "a text agent can neither take a name nor forge one") {
  federation.add("echo", std::make_shared<Echo>(), for_text);
  for (const std::string name : {"ALICE", "echo", "facilitator", "later", "echo@far"}) {
    bob.say("(register :name " + name + ")");
    CHECK(bob.hear().starts_with("(error :sender facilitator :comment"));
  }
  alice.say("(ask-one :sender facilitator :receiver echo :protocol who)");
  CHECK(alice.hear().contains("\"Alice for text port\""));
  alice.say("(forward :to echo :content (ask-one :sender facilitator :protocol who))");
  CHECK(alice.hear().contains("\"Alice for text port\""));
}

TEST_CASE_FIXTURE(Port, "a hidden agent looks like a missing one, also through the facilitator") {
  const auto probe = [&] {
    std::string all;
    for (const char* message :
         {"(ask-one :receiver secret)", "(forward :to secret :content (ask-one))", "(broker-one :content (ask-one))",
          "(recruit-all :content (ask-one))", "(recommend-all :content (ask-one))",
          "(transport-address :content secret)", "(forward :to facilitator :content (ask-one :protocol status))"}) {
      alice.say(message);
      all += alice.hear() + "\n";
    }
    return all;
  };
  const std::string missing = probe();
  CHECK(missing.starts_with(R"((error :sender facilitator :comment "there is no agent \"secret\""))"));
  CHECK_FALSE(missing.contains("blocks_in_use"));
  const AgentHandle secret = federation.add("secret", std::make_shared<Echo>(), {.exports = {.peers = true}});
  secret.ask(facilitator_name, "", advertise, enclose(ask_one, "")).wait();
  CHECK(probe() == missing);
  alice.say("(sorry :receiver nobody)");
  alice.sync();
}

TEST_CASE_FIXTURE(Port, "a native agent asks a text agent, and learns when it goes") {
  const Conversation question = federation.ask("alice", "", request, bytes("(add 1 2)", kqml_language));
  const Expression asked = parse_expression(alice.hear());
  CHECK(asked.find("content")->plain() == "(add 1 2)");
  alice.say("(reply :content 3 :receiver " + asked.find("sender")->text + " :in-reply-to " +
            asked.find("reply-with")->text + ")");
  CHECK(said(question) == "reply 3");
  CHECK_FALSE(question.receive().has_value());

  std::optional<TextClient> carol(port.port());
  carol->say("(register :name carol)");
  carol->sync();
  const Conversation unanswered = federation.ask("carol", "", request);
  carol->hear();
  carol.reset();
  CHECK(said(unanswered) == "sorry agent \"carol\" has stopped");
}

TEST_CASE_FIXTURE(Port, "standby works with two labels") {
  federation.add("counter", std::make_shared<Counter>(), for_text);
  alice.say("(standby :receiver counter :reply-with q1 :content (stream-all :content 2))");
  const Expression standing = parse_expression(alice.hear());
  CHECK(standing.find("in-reply-to")->is("q1"));
  alice.say("(next :in-reply-to " + standing.find("reply-with")->text + " :reply-with q2)");
  CHECK(alice.hear().contains(":content \"1\" :in-reply-to q2"));
  alice.say("(rest :in-reply-to q2)");
  CHECK(alice.hear().contains(":content \"2\""));
  CHECK(alice.hear() == "(eos :sender counter :receiver Alice :in-reply-to q2)");
}

TEST_CASE_FIXTURE(Port, "bad text gets an error, and harms nobody else") {
  bob.say("(tell :content\n  (a '))");
  CHECK(bob.hear().contains("line 2, column 7: nothing is quoted"));
  bob.say("(tell content :reply-with q)");
  CHECK(bob.hear().contains("item 2 of the message should be a parameter's name"));
  bob.say("hello");
  CHECK(bob.hear().contains("a message is a list"));
  bob.sync();
  SUBCASE("too deep") {
    bob.write(std::string(max_nesting + 1, '('));
    CHECK(bob.hear().contains("nested deeper than 256"));
  }
  SUBCASE("too long") {
    bob.write("(" + std::string(max_text_bytes, 'x'));
    CHECK(bob.hear().contains("longer than 4194304 bytes"));
  }
  SUBCASE("from a browser") {
    bob.write("POST / HTTP/1.1\r\n\r\n(tell :receiver alice)");
    CHECK(bob.hear().contains("not HTTP"));
  }
  alice.sync();
  CHECK_THROWS_WITH(TextPort(federation, port.port()), doctest::Contains("is in use"));
}

TEST_CASE_FIXTURE(Port, "a client that does not read stalls nobody else") {
  bob.say("(register :name bob)");
  bob.sync();
  // This is more than its connection's buffers hold.
  federation.add("sender", std::make_shared<NoAgent>()).issue(spamming, {"bob", 100, 70'000}).wait();
  for (int i = 0; i < 100; ++i) alice.say("(tell :receiver bob)");
  alice.sync();
  CHECK(federation.status().agents.size() == 5);
  for (int i = 0; i < 200; ++i) REQUIRE(bob.hear().starts_with("(tell"));
}

TEST_CASE_FIXTURE(Port, "clients that never read hold no shared memory") {
  federation.add("echo", std::make_shared<Echo>());
  const AgentHandle sender = federation.add("sender", std::make_shared<NoAgent>());
  std::list<TextClient> deaf;
  for (int i = 0; i < 2; ++i) {
    const std::string name = "deaf-" + std::to_string(i);
    deaf.emplace_back(port.port()).say("(register :name " + name + ")");
    deaf.back().sync();
    sender.issue(spamming, {name, 200, 70'000}).wait();
  }
  CHECK(all_memory_returns(federation));
  CHECK(next_of(sender.ask("echo", "echo", ask_one, bytes(long_content()))).bytes().size() == long_content().size());
}

TEST_CASE_FIXTURE(Unplugged, "whatever a text client sends to a stalled agent counts against its backlog") {
  Stall slow(federation, "slow", serves(listening), for_text);
  slow.end();
  Conversation question(nullptr);
  SUBCASE("more in a conversation") { say(to_message(parse_expression("(request :receiver slow)"))); }
  SUBCASE("more in a brokered conversation") {
    say(to_message(parse_expression("(forward :to slow :content (request))")));
  }
  SUBCASE("answers") { question = slow.agent().ask("alice", "", stream_all); }
  SUBCASE("brokered answers") {
    question = slow.agent().ask(facilitator_name, "", forward, enclose(stream_all, "").with(":to alice"));
  }
  const std::string label = ":in-reply-to " + hear().find("reply-with")->text;
  slow.begin();
  const Message more({.performative = tell, .receiver = "slow"}, bytes(long_content(), "text").with(label));
  for (std::size_t sent = 0; sent < 3 * max_text_backlog_bytes; sent += more.bytes().size()) say(more);
  const std::string refusal = to_text(hear());
  CHECK((refusal.contains("has fallen too far behind") || refusal.starts_with("(discard")));
}

TEST_CASE_FIXTURE(Port, "a result is paced by its client's reading, whatever credit the client gives") {
  const auto source = std::make_shared<Source>();
  federation.install(source, {.text_port = true});
  alice.say("(evaluate :language sql :content q :reply-with q)");
  alice.hear();
  alice.say("(credit :content 1000000 :in-reply-to q)");
  alice.say("(discard :in-reply-to q)");
  while (!alice.hear().starts_with("(eos")) {
  }
  CHECK(source->largest_credit == 1);
}

TEST_CASE_FIXTURE(Port, "a text client cannot fill an agent's memory with answers that it does not read") {
  const auto source = std::make_shared<Source>();
  federation.add("source", source, for_text);
  alice.say("(evaluate :receiver source :reply-with q)");
  alice.hear();
  alice.say("(credit :content 1000000 :in-reply-to q)");
  REQUIRE(eventually([&] { return source->pages > 1; }));
  CHECK(said(federation.ask("source", "", ask_one)).starts_with("error"));
  CHECK(source->pages < 2000);
}

TEST_CASE_FIXTURE(Port, "a client that closes only its sending side gets its answers") {
  Stall slow(federation, "slow", serves(late_echoing), for_text);
  bob.say("(register :name bob)");
  bob.sync();
  SUBCASE("from an agent") {
    bob.say("(ask-one :receiver slow :content 7 :reply-with q)");
    bob.finish();
    REQUIRE(eventually([&] { return bob.has_news(); }));
    slow.end();
    CHECK(bob.hear().ends_with("(tell :sender slow :receiver bob :content 7 :in-reply-to q)"));
  }
  SUBCASE("from another text client, though it answers nothing itself") {
    bob.say("(request :receiver alice :reply-with q)");
    bob.finish();
    alice.hear();
    CHECK(said(federation.ask("bob", "", request)) == "sorry agent \"bob\" has stopped");
    alice.say("(reply :receiver bob :content 3 :in-reply-to q)");
    // The question above may have been written first.
    while (!bob.hear().contains("(reply :sender Alice")) {
    }
  }
  SUBCASE("or hears that its input is cut short") {
    bob.write("(ask-one :receiver");
    bob.finish();
    CHECK(bob.hear().contains("the input ends within a message"));
  }
  CHECK(bob.hears_end());
}

TEST_CASE_FIXTURE(Port, "a client that goes has its questions cancelled, and its last answer delivered") {
  const auto holder = std::make_shared<Holder>();
  federation.add("holder", holder, for_text);
  std::optional<TextClient> carol(port.port());
  carol->say("(register :name carol)(ask-one :receiver holder)");
  carol->hear();
  const Conversation question = federation.ask("carol", "", request);
  carol->say("(reply :content 3 :in-reply-to " + parse_expression(carol->hear()).find("reply-with")->text + ")");
  carol.reset();
  CHECK(said(question) == "reply 3");
  CHECK(eventually([&] { return holder->open == 0; }));
}

TEST_CASE_FIXTURE(Port, "a question brokered between text clients is answered under the broker's label") {
  alice.say("(advertise :content (ask-one) :reply-with a)");
  alice.hear();
  bob.say("(broker-one :content (ask-one :content price) :reply-with b)");
  const Expression question = parse_expression(alice.hear());
  REQUIRE(question.find("reply-with") != nullptr);
  alice.say("(tell :content 7 :in-reply-to " + question.find("reply-with")->text + ")");
  CHECK(bob.hear().ends_with(":content 7 :in-reply-to b)"));
}

TEST_CASE_FIXTURE(Port, "a text client may name this node in an address") {
  const Ncc ncc(federation, {.name = "here", .keys = KeyPair::generate()});
  federation.add("echo", std::make_shared<Echo>(), for_text);
  bob.say("(register :name bob :receiver facilitator@here)");
  bob.say("(ask-one :receiver echo@Here :content 1)");
  CHECK(bob.hear() == "(tell :sender echo :receiver bob :content 1)");
  bob.say("(request :receiver alice@here :reply-with q)");
  CHECK(alice.hear() == "(request :sender bob :receiver alice :reply-with q)");
  const Conversation question = federation.ask("bob@here", "", request);
  bob.say("(reply :content 3 :in-reply-to " + parse_expression(bob.hear()).find("reply-with")->text + ")");
  CHECK(said(question) == "reply 3");
}

}  // namespace aques::test

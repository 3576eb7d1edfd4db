// The text port, spoken to as TRIPS and pykqml agents speak.

#include "ncc/text_port.hpp"

#include "tests/runtime/support.hpp"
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
  const std::string big = "(tell :receiver bob :content \"" + std::string(10'000, 'x') + "\")";
  for (int i = 0; i < 1500; ++i) alice.say(big);
  alice.sync();
  CHECK(federation.status().agents.size() == 4);
  for (int i = 0; i < 1500; ++i) REQUIRE(bob.hear().size() > 10'000);
}

}  // namespace aques::test

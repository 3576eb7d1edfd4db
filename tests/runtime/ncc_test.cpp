// Nodes linked over real, encrypted connections.

#include "facilitator/hub.hpp"
#include "tests/runtime/nodes.hpp"

namespace aques::test {

TEST_CASE("agents talk across a link, as the peer") {
  Site a("a");
  NccOptions options;
  SUBCASE("both listen") {}
  SUBCASE("one only dials out") { options.listen_host = ""; }
  Site b("b", options);
  b.federation.add("echo", std::make_shared<Echo>(), for_peers);
  const AgentHandle asker = a.federation.add("asker", std::make_shared<Echo>());
  link(a, b);
  CHECK(said(asker.ask("echo@b", "who", ask_one, {}, Principal::administrator())) == "tell asker@a for peer a");
  CHECK(said(asker.ask("asker@a", "who", ask_one)) == "tell asker for administrator");
  for (const std::size_t size : {0UL, 100UL, 65'500UL, 300'000UL, max_content_bytes}) {
    std::string content(size, 0);
    for (std::size_t i = 0; i < size; i += 97) content[i] = static_cast<char>(i);
    const Message answer = asker.ask("Echo@B", "echo", ask_one, bytes(content, "page")).answer();
    CHECK((answer.bytes() == content));
    CHECK(answer.sender() == "echo@b");
  }
  CHECK(said(asker.ask("echo@c", "echo", ask_one)) == "sorry there is no peer \"c\"");
}

TEST_CASE("a peer reaches only what is exported to it") {
  Site a("a");
  Site b("b");
  link(a, b);
  const std::string missing = said(a.federation.ask("secret@b", "echo", ask_one));
  CHECK(missing == "sorry there is no agent \"secret\"");
  b.federation.add("secret", std::make_shared<Echo>(), {.exports = {.text_port = true}});
  CHECK(said(a.federation.ask("secret@b", "echo", ask_one)) == missing);
  CHECK(said(a.federation.ask("ncc@b", "echo", ask_one)) == "sorry there is no agent \"ncc\"");

  b.federation.install(std::make_shared<Echo>());
  b.federation.install(std::make_shared<Proxy>(), {.peers = true});
  CHECK(said(a.federation.ask("facilitator@b", "proxy", ask_one, bytes("secret"))) == "tell facilitator for peer a");
  CHECK(next_of(a.federation.ask("facilitator@b", "echo", ask_one)).performative() == error);
  CHECK(next_of(a.federation.ask("facilitator@b", "status", ask_one)).performative() == error);
  CHECK(next_of(a.federation.ask("facilitator@b", "trace", subscribe)).performative() == error);
}

TEST_CASE("matchmaking works across a link") {
  Site a("a");
  Site b("b");
  const auto holder = std::make_shared<Holder>();
  b.federation.add("holder", holder, for_peers);
  const AgentHandle echo = b.federation.add("echo", std::make_shared<Echo>(), for_peers);
  echo.ask(facilitator_name, "", advertise, enclose(ask_one, "who")).wait();
  b.federation.add("secret", std::make_shared<Echo>())
      .ask(facilitator_name, "", advertise, enclose(ask_one, "who"))
      .wait();
  const AgentHandle asker = a.federation.add("asker", std::make_shared<NoAgent>());
  const auto say = [&](const char* facilitator, Performative verb) {
    return said(asker.ask(facilitator, "", verb, enclose(ask_one, "who")));
  };
  link(a, b);
  REQUIRE(eventually([&] { return say("facilitator", recommend_all) == R"(tell ["echo@b"])"; }));
  CHECK(say("facilitator@b", recommend_all) == R"(tell ["echo"])");
  CHECK(say("facilitator", broker_one) == "tell facilitator@a for peer a");
  CHECK(say("facilitator", recruit_one) == "tell asker@a for peer a");
  CHECK(say("facilitator@b", broker_one) == "tell asker@a for peer a");
  CHECK(say("facilitator@b", recruit_one) == "tell asker@a for peer a");
  CHECK(asker.ask(facilitator_name, "", transport_address, "echo@b").answer().json()["address"] == b.id().address);
  CHECK(said(asker.ask(facilitator_name, "", forward, enclose(ask_one, "who").with(":to echo@b"))) ==
        "tell facilitator@a for peer a");
  CHECK(said(asker.ask("facilitator@b", "", forward, enclose(ask_one, "who").with(":to echo"))) ==
        "tell asker@a for peer a");
  CHECK(say("facilitator", recommend_one) == R"(tell "echo@b")");
  CHECK(say("facilitator@b", recommend_one) == R"(tell "echo")");
  CHECK(say("facilitator@b", advertise) == "sorry an agent sends advertise to the facilitator of its own node");
  asker.ask(facilitator_name, "", broadcast, enclose(ask_one, "hold")).wait();
  CHECK(eventually([&] { return holder->open == 1; }));
  SUBCASE("until it unadvertises") { echo.ask(facilitator_name, "", unadvertise, enclose(ask_one, "who")).wait(); }
  SUBCASE("until it unregisters") { echo.ask(facilitator_name, "", unregister).wait(); }
  SUBCASE("until the agent goes") { b.federation.remove("echo"); }
  SUBCASE("until the link does") { b.ncc.reset(); }
  CHECK(eventually([&] { return say("facilitator", recommend_all) == "tell []"; }));
}

TEST_CASE("the facilitator reaches all matching agents, here and at its peers") {
  Site a("a");
  Site b("b");
  link(a, b);
  Performative offer = advertise;
  Performative verb = broker_all;
  SUBCASE("broker-all") {}
  SUBCASE("recruit-all") { verb = recruit_all; }
  SUBCASE("publish") { std::tie(offer, verb) = std::pair(subscribe, publish); }
  const Content pattern = bytes("(ask-one &key :content (price . *))", kqml_language);
  b.federation.add("secret", std::make_shared<Echo>()).ask(facilitator_name, "", offer, pattern).wait();
  b.federation.add("far", std::make_shared<Echo>(), for_peers).ask(facilitator_name, "", offer, pattern).wait();
  a.federation.add("near", std::make_shared<Echo>()).ask(facilitator_name, "", offer, pattern).wait();
  const auto answerers = [&](const char* facilitator, const char* content) {
    const Conversation answers =
        a.federation.ask(facilitator, "", verb, enclose(ask_one, "echo", bytes(content, kqml_language)));
    std::size_t count = 0;
    while (const std::optional<Message> answer = answers.receive(patience))
      count += describe(*answer) == "tell (price 1)" ? 1 : 0;
    CHECK(answers.ended());
    return count;
  };
  CHECK(eventually([&] { return answerers("facilitator", "(price 1)") == 2; }));
  CHECK(answerers("facilitator@b", "(price 1)") == 1);
  CHECK(answerers("facilitator", "(weight 1)") == 0);
  b.federation.remove("far");
  CHECK(eventually([&] { return answerers("facilitator", "(price 1)") == 1; }));
}

TEST_CASE("an address may name its own node") {
  Site a("a");
  const auto holder = std::make_shared<Holder>();
  a.federation.add("holder", holder);
  const Conversation held = a.federation.ask("holder@A", "hold", ask_one);
  REQUIRE(said(held) == "ready");
  // The seat stands for an agent that dies before it has said anything.
  Hub& hub = a.federation.hub();
  const Seat seat = hub.reserve("mute", false);
  hub.attach({.id = seat.id, .name = seat.name}, {});
  const Conversation unanswered = a.federation.ask("mute@a", "", ask_one);
  a.federation.status();
  hub.detach(seat, "has died");
  CHECK(said(unanswered) == "sorry agent \"mute\" has died");
  a.ncc.reset();
  a.federation.status();
  CHECK(holder->open == 1);
}

TEST_CASE("a link needs both keys and one version") {
  Site a("a");
  a.federation.add("echo", std::make_shared<Echo>(), for_peers);
  SUBCASE("an unknown key, even under a known name, is refused until it is added") {
    Site known("b");
    Site stranger("b");
    link(a, known);
    stranger.ncc->set_peers({a.id()});
    std::this_thread::sleep_for(300ms);
    CHECK(said(stranger.federation.ask("echo@a", "echo", ask_one)) ==
          "sorry node \"a\" (" + a.id().address + ") is down: it has not answered");
    link(a, stranger);
    CHECK(said(stranger.federation.ask("echo@a", "echo", ask_one, 1)) == "tell 1");
    CHECK(next_of(known.federation.ask("echo@a", "echo", ask_one)).performative() == sorry);
  }
  SUBCASE("another version") {
    Site b("b", {.version = 2});
    a.ncc->set_peers({b.id()});
    b.ncc->set_peers({a.id()});
    CHECK(eventually([&] {
      return said(b.federation.ask("echo@a", "echo", ask_one)).ends_with("it speaks version 2.1, and this node 2.2");
    }));
  }
}

TEST_CASE("bad settings of the NCC are named") {
  Site a("a");
  Federation other;
  CHECK_THROWS_WITH(Ncc(other, a.options),
                    ("the peer port " + std::to_string(a.options.port) + " on 127.0.0.1 is in use").c_str());
  const std::string key = KeyPair::generate().public_key;
  CHECK_THROWS_WITH(a.ncc->set_peers({{"b", "127.0.0.1", key}}), "\"127.0.0.1\" is no address");
  CHECK_THROWS_WITH(a.ncc->set_peers({{"b", "127.0.0.1:70000", key}}), "\"127.0.0.1:70000\" is no address");
  CHECK_THROWS_WITH(a.ncc->set_peers({{"b", "", "abc"}}), "the key of peer \"b\" is malformed");
  CHECK_THROWS_WITH(a.ncc->set_peers({{"A", "", key}}), doctest::Contains("has the name or the key of this node"));
  CHECK(KeyPair::from_secret(a.options.keys.secret_key).public_key == a.options.keys.public_key);
}

TEST_CASE("both sides of a dialog learn when the other is gone") {
  Site a("a");
  Site b("b");
  const auto holder = std::make_shared<Holder>();
  b.federation.add("holder", holder, for_peers);
  const Conversation changes = a.federation.ask(facilitator_name, links_protocol, subscribe);
  link(a, b);
  CHECK(next_of(changes).content<LinkStatus>().up);
  const Conversation held = a.federation.add("asker", std::make_shared<Echo>()).ask("holder@b", "hold", ask_one);
  REQUIRE(said(held) == "ready");

  SUBCASE("the asker stops") {
    a.federation.remove("asker");
    CHECK(eventually([&] { return holder->open == 0; }));
  }
  SUBCASE("the holder stops") {
    b.federation.remove("holder");
    CHECK(said(held) == "sorry agent \"holder\" has stopped");
  }
  SUBCASE("the peer is removed") {
    b.ncc->set_peers({});
    CHECK(said(held).starts_with("sorry node \"b\""));
    CHECK(eventually([&] { return holder->open == 0; }));
    CHECK(next_of(a.federation.ask("holder@b", "hold", ask_one)).performative() == sorry);
  }
  SUBCASE("the NCC stops, and returns") {
    b.ncc.reset();
    CHECK(said(held).starts_with("sorry node \"b\""));
    CHECK(eventually([&] { return holder->open == 0; }));
    CHECK_FALSE(next_of(changes).content<LinkStatus>().up);
    b.ncc.emplace(b.federation, b.options);
    link(a, b);
    CHECK(next_of(changes).content<LinkStatus>().up);
    CHECK(said(a.federation.ask("holder@b", "hold", ask_one)) == "ready");
  }
}

}  // namespace aques::test

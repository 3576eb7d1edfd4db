// Links over a network that is slow, or breaks.

#include <random>

#include "tests/runtime/nodes.hpp"
#include "tests/support/relay.hpp"

namespace aques::test {
namespace {

constexpr State waiting{"waiting"};
constexpr std::size_t page_bytes = std::size_t{256} << 10;

/// Bytes that shrink to about a quarter, like a column of small numbers, or else not at all.
std::string page_of(int number, bool shrinks = true) {
  std::mt19937_64 engine(static_cast<std::uint64_t>(number));
  std::vector<std::uint64_t> words(page_bytes / sizeof(std::uint64_t));
  for (std::uint64_t& word : words) word = shrinks ? engine() % 200 : engine();
  return {reinterpret_cast<const char*>(words.data()), page_bytes};
}

/// Answers with pages, all at once.
struct Pages {
  static void send(Dialog& dialog, const Message& message) {
    const auto [count, shrinks] = message.content<std::pair<int, bool>>();
    for (int i = 0; i < count; ++i) dialog.send(tell, bytes(page_of(i, shrinks)));
    dialog.send(eos);
  }
  static constexpr auto protocol = aques::protocol<Pages>("pages", {{start, stream_all, &Pages::send, finish}});
};

void ask_for_fewest_bytes(Dialog& dialog, const Message&, int& count) {
  dialog.prefer_fewest_bytes();
  dialog.ask("pages@far", stream_all, std::pair(count, true));
}
constexpr auto thrifty =
    protocol<NoAgent, int>("thrifty", {{start, on_begin, &ask_for_fewest_bytes, waiting},
                                       {waiting, from_child(anything), &relay_reply, either(stay, finish)}});

NccOptions dialling_only(NccOptions options) {
  options.listen_host = "";
  return options;
}

/// Two nodes with a relay between them. The far one, which has the agents, can only dial out.
struct Network {
  explicit Network(double rate = 0, const NccOptions& options = {})
      : near("near", options), far("far", dialling_only(options)), relay(near.options.port, rate) {
    far.federation.add("pages", std::make_shared<Pages>(), for_peers);
    far.federation.add("echo", std::make_shared<Echo>(), for_peers);
    far.federation.add("holder", holder, for_peers);
    near.ncc->set_peers({far.id()});
    far.ncc->set_peers({{"near", relay.address(), near.options.keys.public_key}});
    REQUIRE(eventually([&] { return near.linked_to(far) && far.linked_to(near); }));
  }

  LinkStatus status() {
    return near.federation.ask(facilitator_name, links_protocol, ask_all)
        .answer()
        .content<std::vector<LinkStatus>>()
        .at(0);
  }
  Conversation pages(int count, bool shrinks = true) {
    return near.federation.ask("pages@far", "", stream_all, std::pair(count, shrinks));
  }
  /// Checks the pages from `first` on, and the end of the stream.
  static void read(const Conversation& stream, int first, int count, bool shrinks = true) {
    for (int i = first; i < count; ++i) REQUIRE((next_of(stream).bytes() == page_of(i, shrinks)));
    REQUIRE(said(stream) == "eos");
  }
  /// What crosses the relay for a number of pages, as a share of their size.
  double share_on_the_wire(int count, const std::function<Conversation(int)>& ask = {}) {
    const std::uint64_t before = relay.bytes_passed();
    read(ask ? ask(count) : pages(count), 0, count);
    return static_cast<double>(relay.bytes_passed() - before) / count / page_bytes;
  }

  Site near;
  Site far;
  Relay relay;
  std::shared_ptr<Holder> holder = std::make_shared<Holder>();
};

/// A limit of silence that no loaded machine reaches by itself.
const NccOptions patient{.silence_limit = 20s};

}  // namespace

TEST_CASE("the first transfer over a slow link is compressed, and shows the link's figures") {
  constexpr double rate = 187'500;
  Network network(rate);
  CHECK(network.status().bytes_per_second_in == 0);
  CHECK(network.share_on_the_wire(4) < 0.3);
  REQUIRE(eventually([&] { return network.status().bytes_per_second_in > 0; }));
  const LinkStatus link = network.status();
  // A loaded machine makes a link slower than its relay, so only the upper bound is near.
  CHECK(link.bytes_per_second_in > rate / 20);
  CHECK(link.bytes_per_second_in < rate * 3);
  CHECK(link.bytes_per_second == 0);
  CHECK(link.round_trip_seconds > 0);
  CHECK(link.bytes_received > 10 * link.bytes_sent);
  CHECK(static_cast<double>(link.bytes_sent + link.bytes_received) ==
        doctest::Approx(static_cast<double>(network.relay.bytes_passed())).epsilon(0.05));
}

TEST_CASE("the setting and the dialog decide about compression") {
  Network network(0, {.compression = Compression::never});
  const AgentHandle asker = network.near.federation.add("asker", std::make_shared<NoAgent>());
  const auto fewest = [&](int count) { return asker.issue(thrifty, count); };
  CHECK(network.share_on_the_wire(40) > 1);
  CHECK(network.share_on_the_wire(4, fewest) > 1);
  network.far.ncc->set_compression(Compression::automatic);
  CHECK(network.share_on_the_wire(20, fewest) < 0.3);
  network.far.ncc->set_compression(Compression::always);
  CHECK(network.share_on_the_wire(20) < 0.3);
}

TEST_CASE("a saturated link stays up, and small messages pass its pages") {
  // The transfer takes longer than the limit of silence.
  Network network(187'500, {.silence_limit = 4s});
  const Conversation stream = network.pages(4, false);
  REQUIRE((next_of(stream).bytes() == page_of(0, false)));
  const std::uint64_t before = network.relay.bytes_passed();
  CHECK(said(network.near.federation.ask("echo@far", "echo", ask_one, 1)) == "tell 1");
  CHECK(network.relay.bytes_passed() - before < 2 * page_bytes);
  Network::read(stream, 1, 4, false);
}

TEST_CASE("a short break loses nothing") {
  Network network(4e6, patient);
  const Conversation held = network.near.federation.ask("holder@far", "hold", ask_one);
  REQUIRE(said(held) == "ready");
  const Conversation stream = network.pages(12, false);
  REQUIRE((next_of(stream).bytes() == page_of(0, false)));
  SUBCASE("its connections are closed") { network.relay.cut(); }
  SUBCASE("it goes silent") { network.relay.freeze(); }
  const Conversation meanwhile = network.near.federation.ask("echo@far", "echo", ask_one, 1);
  std::this_thread::sleep_for(300ms);
  network.relay.restore();
  Network::read(stream, 1, 12, false);
  CHECK(said(meanwhile) == "tell 1");
  CHECK_FALSE(held.receive({}).has_value());
}

TEST_CASE("a long break ends the dialogs on both sides, and the link returns") {
  Network network(0, {.silence_limit = 2s});
  const Conversation held = network.near.federation.ask("holder@far", "hold", ask_one);
  REQUIRE(said(held) == "ready");
  SUBCASE("its connections are closed") { network.relay.cut(); }
  SUBCASE("it goes silent") { network.relay.freeze(); }
  CHECK(said(held) == "sorry node \"far\" is down: it fell silent");
  CHECK(eventually([&] { return network.holder->open == 0; }));
  network.relay.restore();
  CHECK(eventually([&] { return said(network.near.federation.ask("echo@far", "echo", ask_one, 1)) == "tell 1"; }));
}

TEST_CASE("an agent's pages arrive before the news that it has gone") {
  Network network(4e6, patient);
  const Conversation stream = network.pages(8, false);
  REQUIRE((next_of(stream).bytes() == page_of(0, false)));
  network.far.federation.remove("pages");
  Network::read(stream, 1, 8, false);
}

TEST_CASE("a node whose address has changed still serves, by dialling its peer") {
  Site a("a");
  Site b("b");
  b.federation.add("echo", std::make_shared<Echo>(), for_peers);
  // The relay keeps the old port from going to anything else.
  Relay old_address(b.options.port);
  a.ncc->set_peers({{"b", old_address.address(), b.options.keys.public_key}});
  b.ncc->set_peers({a.id()});
  const auto answers = [&] { return said(a.federation.ask("echo@b", "echo", ask_one, 1)) == "tell 1"; };
  REQUIRE(eventually(answers));
  old_address.cut();
  b.options.port = 0;
  b.ncc.emplace(b.federation, b.options);
  b.ncc->set_peers({a.id()});
  CHECK(eventually(answers));
}

TEST_CASE("a replaced key is refused until the peer knows it") {
  Site a("a");
  Site b("b");
  b.federation.add("echo", std::make_shared<Echo>(), for_peers);
  link(a, b);
  const std::uint64_t sent = b.federation.status().links.at(0).bytes_sent;
  b.options.keys = KeyPair::generate();
  b.ncc->set_keys(b.options.keys);
  REQUIRE(eventually([&] { return !a.linked_to(b); }));
  std::this_thread::sleep_for(600ms);
  CHECK(said(a.federation.ask("echo@b", "echo", ask_one)).starts_with("sorry node \"b\""));
  CHECK(b.federation.status().links.at(0).bytes_sent >= sent);
  a.ncc->set_peers({b.id()});
  CHECK(eventually([&] { return said(a.federation.ask("echo@b", "echo", ask_one, 1)) == "tell 1"; }));
}

}  // namespace aques::test

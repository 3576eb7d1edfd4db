// Seeded properties of the text form, the wire form and a link's session.

#include <doctest/doctest.h>

#include <deque>
#include <map>
#include <random>
#include <utility>

#include "kqml/binary.hpp"
#include "kqml/pattern.hpp"
#include "kqml/text.hpp"
#include "ncc/outbox.hpp"
#include "ncc/packer.hpp"
#include "ncc/session.hpp"

namespace aques::test {
namespace {

using namespace std::chrono_literals;

struct Dice {
  std::size_t below(std::size_t limit) { return engine() % limit; }
  std::string_view pick(std::initializer_list<std::string_view> choices) {
    return choices.begin()[below(choices.size())];
  }
  std::string bytes(std::size_t longest) {
    std::string text(below(longest + 1), 0);
    for (char& c : text) c = below(2) == 0 ? "()\"\\;|#' 3\n"[below(11)] : static_cast<char>(below(256));
    return text;
  }
  Expression expression(int depth) {
    Expression made;
    switch (below(depth > 0 ? 5 : 3)) {
      case 0:
        made = Expression::word(pick({"a", "ONT::X", ".", "|b (c|", "x\\)", "#", "#12", "it's", ":key", "é"}));
        break;
      case 1: made = Expression::string(bytes(12)); break;
      case 2: made = Expression::atom(bytes(4)); break;
      default:
        for (std::size_t count = below(5); count > 0; --count) made.items.push_back(expression(depth - 1));
    }
    made.quotes = pick({"", "", "", "'", "`,"});
    return made;
  }

  std::mt19937_64 engine{20};  // NOLINT(bugprone-random-generator-seed): the same cases every time.
};

void check_same(const Message& a, const Message& b) {
  const auto fields = [](const Message& m) {
    return std::tuple(m.performative().name(), m.sender(), m.receiver(), m.protocol(), m.language(), m.bytes(),
                      m.parameters());
  };
  REQUIRE((fields(a) == fields(b)));
}

/// One end of a session, whose frames wait on two paths.
struct End final : Session::Owner {
  void transmit(Session::Path path, std::string_view frame) override { sent[path].emplace_back(frame); }
  void arrived(std::uint8_t, std::string_view payload) override { received += payload; }
  void came_up() override { ++ups; }
  void went_down(const std::string&) override { ++downs; }
  void flush(Clock::time_point now) {
    for (; !output.empty() && session.has_room(); output.erase(0, max_frame_bytes)) {
      session.send(0, std::string_view(output).substr(0, max_frame_bytes), std::nullopt, now);
    }
    session.acknowledge(now);
  }

  Session session{*this, 1, 1, 5s};
  std::array<std::deque<std::string>, 2> sent;
  std::string output;
  std::string written;
  std::string received;
  int ups = 0;
  int downs = 0;
};

struct Line : Dice {
  /// Half a second, in which frames on a path are lost with the given chance in a hundred.
  void pass(std::array<std::size_t, 2> loss) {
    now += 500ms;
    for (End& end : ends) end.session.beat(now);
    for (int round = 0; round < 8; ++round) {
      End& from = ends[round % 2];
      from.flush(now);
      for (const auto path : {Session::dialled, Session::accepted}) {
        const auto there = path == Session::dialled ? Session::accepted : Session::dialled;
        for (const std::string& frame : std::exchange(from.sent[path], {})) {
          if (below(100) >= loss[round % 2 == 0 ? path : there]) ends[1 - round % 2].session.receive(there, frame, now);
        }
      }
    }
  }

  std::array<End, 2> ends;
  Clock::time_point now;
};

}  // namespace

TEST_CASE_FIXTURE(Dice, "an expression survives its text form, however the stream is cut") {
  ExpressionFramer framer;
  for (int i = 0; i < 3000; ++i) {
    const Expression list{.items = {expression(3), expression(3)}};
    const std::string text = to_text(list);
    INFO(text);
    REQUIRE((parse_expression(text) == list));
    const std::size_t cut = below(text.size());
    framer.feed(" \n" + text.substr(0, cut));
    REQUIRE_FALSE(framer.next().has_value());
    framer.feed(text.substr(cut));
    REQUIRE((framer.next() == text));
  }
}

TEST_CASE_FIXTURE(Dice, "a message survives its text form and its wire form") {
  for (int i = 0; i < 3000; ++i) {
    const std::string verb(pick({"tell", "Ask-One", "x"}));
    const std::array names{bytes(max_address_bytes), bytes(max_address_bytes), bytes(max_word_bytes)};
    const std::string_view language = pick({"", "json", "kqml", "page"});
    const std::string content = language == kqml_language ? to_text(expression(2))
                                : language.empty()        ? ""
                                                          : bytes(5000);
    const std::string parameters = below(2) == 0 ? "" : ":ontology " + to_text(expression(2));
    const Message message({.performative = Performative(verb),
                           .sender = names[0],
                           .receiver = names[1],
                           .protocol = names[2],
                           .conversation = ConversationId(engine()),
                           .flags = {.opens = below(2) == 0, .answers = below(2) == 0, .last = below(2) == 0}},
                          aques::bytes(content, language).with(parameters));
    check_same(message, to_message(parse_expression(to_text(to_expression(message)))));

    std::string wire;
    append_wire(wire, message.heading(), message);
    std::string_view input = wire;
    REQUIRE_FALSE(starts_with_wire_message(input.substr(0, below(input.size()))));
    const WireMessage read = read_wire(input);
    check_same(message, Message(read.heading, read.content));
    const auto place = [](const Heading& h) {
      return std::tuple(h.conversation, bool(h.flags.opens), bool(h.flags.answers), bool(h.flags.last));
    };
    REQUIRE((input.empty() && place(read.heading) == place(message.heading())));
  }
}

TEST_CASE_FIXTURE(Dice, "arbitrary bytes are read or refused") {
  int refused = 0;
  for (int i = 0; i < 20'000; ++i) {
    const std::string text = bytes(40);
    try {
      std::string_view input = text;
      i % 2 == 0 ? void(read_wire(input)) : void(to_message(parse_expression("(tell :a " + text + ")")));
    } catch (const Failure&) {
      ++refused;
    }
  }
  CHECK(refused > 10'000);
  CHECK(refused < 20'000);
}

TEST_CASE("patterns") {
  const auto fits = [](const char* pattern, const char* text) {
    return describes(parse_expression(text))(parse_expression(pattern));
  };
  CHECK(fits("(request &key :content (echo . *))", "(REQUEST :sender a :content (Echo 1 2))"));
  CHECK(fits("(request &key :content (echo . *))", "(request :content (echo))"));
  CHECK_FALSE(fits("(request &key :content (echo *))", "(request :content (echo 1 2))"));
  CHECK_FALSE(fits("(request &key :content (echo . *))", "(tell :content (echo))"));
  CHECK(fits("(* &key :b 2 :a *)", "(tell :a (x) :c 3 :b 2)"));
  CHECK(fits("(ask-one :ontology trade :sender me)", "(ask-one :content 1 :ontology TRADE)"));
  CHECK_FALSE(fits("(ask-one :content \"a\")", "(ask-one :content \"A\")"));
}

TEST_CASE_FIXTURE(Dice, "the pairs after &key are those that a reader finds from that place") {
  int found = 0;
  for (int i = 0; i < 20'000; ++i) {
    Expression list;
    for (std::size_t count = below(9); count > 0; --count)
      list.items.push_back(Expression::word(pick({":a", ":A", ":b", "x"})));
    const std::size_t from = below(list.items.size() + 1);
    const Expression value = Expression::word(pick({":a", ":b", "x"}));
    std::size_t at = from;
    while (at < list.items.size() && !list.items[at].is(":a")) at += list.items[at].is_keyword() ? 2 : 1;
    const bool expected = at + 1 < list.items.size() && list.items[at + 1].is(value.text);
    Expression pattern{.items = std::vector(from, Expression::word("*"))};
    pattern.items.insert(pattern.items.end(), {Expression::word("&key"), Expression::word(":a"), value});
    REQUIRE(matches(pattern, list) == expected);
    found += expected ? 1 : 0;
  }
  CHECK(found > 1000);
}

// Reading the message again for each key would take four billion steps.
TEST_CASE("a long message is read once for many long patterns") {
  Expression message{.items = {Expression::word("tell")}};
  for (int i = 0; i < 50'000; ++i) message.add("k" + std::to_string(i), Expression::word("v"));
  Expression pattern = parse_expression("(tell &key)");
  for (int i = 0; i < 300; ++i) pattern.add("k49999", Expression::word("*"));
  DescriptionTest fits = describes(message);
  for (int i = 0; i < 256; ++i) REQUIRE(fits(pattern));
}

TEST_CASE_FIXTURE(Dice, "an outbox keeps each conversation in order, and a sender's last word last") {
  Outbox outbox;
  std::array<std::string, Outbox::lane_count> lanes;
  std::map<std::pair<std::string, ConversationId>, std::deque<std::string>> waiting;
  int last_words = 0;
  const auto read = [&](const Outbox::Piece& piece) {
    std::string_view input = lanes[piece.lane].append(piece.bytes);
    while (starts_with_wire_message(input)) {
      const auto [heading, content] = read_wire(input);
      if (heading.performative == eos) {
        for (const auto& [key, contents] : waiting) REQUIRE((key.first != heading.sender || contents.empty()));
        ++last_words;
        continue;
      }
      std::deque<std::string>& contents = waiting[{std::string(heading.sender), heading.conversation}];
      REQUIRE((!contents.empty() && contents.front() == content.bytes()));
      contents.pop_front();
    }
    lanes[piece.lane] = std::string(input);
  };
  for (int i = 0; i < 3000; ++i) {
    const std::string sender = "agent-" + std::to_string(i / 100);
    const auto conversation = ConversationId(below(20));
    const std::string content = std::to_string(i) + std::string(below(8) == 0 ? below(100'000) : below(5000), 'x');
    waiting[{sender, conversation}].push_back(content);
    outbox.add({.performative = tell, .sender = sender, .conversation = conversation}, aques::bytes(content));
    if (i % 100 == 99) outbox.add_last({.performative = eos, .sender = sender});
    if (i / 50 % 2 == 0) outbox.take_turn(min_frame_bytes, read);
  }
  while (outbox.bytes() > 0) outbox.take_turn(min_frame_bytes, read);
  CHECK(last_words == 30);
}

TEST_CASE_FIXTURE(Dice, "a compressed frame never stands for more than a frame") {
  Packer packer;
  const std::string largest(max_frame_bytes, 'x');
  CHECK((packer.unpack(packer.pack(largest, false).value()) == largest));
  CHECK_THROWS_WITH(packer.unpack(packer.pack(largest + "x", true).value()),
                    doctest::Contains("cannot be decompressed"));
  CHECK_THROWS_WITH(packer.unpack("not zstd"), doctest::Contains("cannot be decompressed"));
  std::string noise(1000, 0);
  for (char& c : noise) c = static_cast<char>(engine());
  CHECK_FALSE(packer.pack(noise, true).has_value());
}

TEST_CASE("a meter finds a link's rate, and has it compressed only while it is slow") {
  using Seconds = std::chrono::duration<double>;
  LinkMeter meter;
  Clock::time_point now;
  meter.note_round_trip(1ms);
  // The compressor takes 400 MB a second, to a quarter. Returns the share of 2000 frames that were compressed.
  const auto transfer = [&](double rate) {
    int packed = 0;
    for (int i = 0; i < 2000; ++i) {
      const std::size_t size = meter.frame_bytes();
      const bool packs = meter.seems_slow();
      const auto time = [](double seconds) { return std::chrono::round<Clock::duration>(Seconds(seconds)); };
      const LinkMeter::Load load{packs ? size / 4 : size, size, time(packs ? static_cast<double>(size) / 400e6 : 0)};
      const Clock::time_point sent = now + load.packing;
      now = sent + 1ms + time(static_cast<double>(load.wire_bytes) / rate);
      meter.delivered(load, sent, now);
      meter.conclude();
      packed += packs ? 1 : 0;
    }
    CHECK(meter.rate() == doctest::Approx(rate).epsilon(0.01));
    return packed / 2000.0;
  };
  SUBCASE("100 Mbit/s from the start") { CHECK(transfer(12.5e6) == 1); }
  SUBCASE("1.5 Mbit/s from the start") { CHECK(transfer(187'500) == 1); }
  CHECK(transfer(1e9) < 0.15);
  CHECK(transfer(1e9) == 0);
  CHECK(transfer(12.5e6) > 0.97);
}

TEST_CASE_FIXTURE(Line, "a session delivers in order and once, whatever frames are lost") {
  pass({0, 0});
  for (int i = 0; i < 400; ++i) {
    for (End& end : ends) {
      const std::string more = bytes(i % 100 == 0 ? 150'000 : 100);
      end.written += more;
      end.output += more;
    }
    // Each connection in turn is cut for longer than the limit of silence.
    pass({i % 60 < 15 ? 100UL : 20UL, i % 60 >= 30 && i % 60 < 45 ? 100UL : 20UL});
  }
  for (int i = 0; i < 4; ++i) pass({0, 0});
  CHECK((ends[0].received == ends[1].written));
  CHECK((ends[1].received == ends[0].written));
  CHECK(ends[0].downs + ends[1].downs == 0);
}

TEST_CASE_FIXTURE(Line, "a silent session ends on both sides, and nothing of it reaches the next") {
  pass({0, 0});
  ends[0].output += "old";
  ends[0].flush(now);
  const auto stale = ends[0].sent;
  for (int i = 0; i < 11; ++i) pass({100, 100});
  CHECK((!ends[0].session.up() && !ends[1].session.up()));
  pass({0, 0});
  ends[0].sent = stale;
  ends[0].output += "new";
  pass({0, 0});
  CHECK(ends[1].received == "new");
  CHECK(ends[0].ups + ends[1].ups == 4);
}

}  // namespace aques::test

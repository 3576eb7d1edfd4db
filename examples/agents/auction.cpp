// A contract net across two nodes: a buyer calls for proposals, and awards the job to the cheapest carrier.

#include <aques/agent.hpp>
#include <iostream>
#include <thread>

#include "ncc/ncc.hpp"

using namespace aques;
using namespace std::chrono_literals;

constexpr Performative call_for_proposals{"cfp"}, propose{"propose"}, award{"award"};
constexpr State finding{"finding"}, collecting{"collecting", 10s}, awarded{"awarded", 10s}, bidding{"bidding", 30s};

struct Carrier {
  int price_per_km = 0;

  static void introduce(Dialog& dialog, const Message&) {
    advertise_to_facilitator(dialog, call_for_proposals, "haul");
  }
  void bid(Dialog& dialog, const Message& call) const {
    if (price_per_km == 0) throw Failure("no lorry is free");
    dialog.send(propose, price_per_km * call.content<int>());
  }
  static void haul(Dialog& dialog, const Message&) { dialog.send(tell, "delivered"); }

  // clang-format off
  static constexpr auto starting = protocol<Carrier>("start", {
      {start, on_begin, &Carrier::introduce, finish},
  });
  static constexpr auto hauling = protocol<Carrier>("haul", {
      {start,   call_for_proposals, &Carrier::bid,  bidding},
      {bidding, award,              &Carrier::haul, finish},
  });
  // clang-format on
  static constexpr auto protocols = serves(starting, hauling);
};

struct Buyer {
  struct Auction {
    int km = 0;
    std::size_t silent = 0;
    Child best = Child::none;
    int best_price = 0;
  };

  static void find(Dialog& dialog, const Message&) {
    dialog.ask(facilitator_name, recommend_all, enclose(call_for_proposals, "haul"));
  }
  static void call(Dialog& dialog, const Message& carriers, Auction& auction) {
    for (const auto& name : carriers.content<std::vector<std::string>>()) {
      dialog.ask(name, "haul", call_for_proposals, auction.km);
    }
    auction.silent = dialog.open_children();
    if (auction.silent == 0) throw Failure("there is no carrier");
  }
  static void note_bid(Dialog& dialog, const Message& bid, Auction& auction) {
    std::cout << bid.sender() << " bids " << bid.content<int>() << '\n';
    if (auction.best == Child::none || bid.content<int>() < auction.best_price) {
      auction.best = dialog.child();
      auction.best_price = bid.content<int>();
    }
    if (--auction.silent == 0) decide(dialog, bid, auction);
  }
  static void note_refusal(Dialog& dialog, const Message& refusal, Auction& auction) {
    std::cout << refusal.sender() << " declines: " << refusal.failure().what() << '\n';
    if (--auction.silent == 0) decide(dialog, refusal, auction);
  }
  // The losers get `cancel` when this dialog ends.
  static void decide(Dialog& dialog, const Message&, Auction& auction) {
    if (auction.best == Child::none) throw Failure("nobody has bid");
    dialog.send(auction.best, award);
    dialog.go(awarded);
  }
  static void report(Dialog&, const Message& done, Auction& auction) {
    std::cout << done.sender() << " has " << done.content<std::string>() << " for " << auction.best_price << '\n';
  }

  // clang-format off
  static constexpr auto buying = protocol<Buyer, Auction>("haul", {
      // state     message              action                new state
      {start,      on_begin,            &Buyer::find,         finding},
      {finding,    from_child(tell),    &Buyer::call,         collecting},
      {collecting, from_child(propose), &Buyer::note_bid,     either(stay, awarded)},
      {collecting, from_child(sorry),   &Buyer::note_refusal, either(stay, awarded)},
      {collecting, timeout,             &Buyer::decide,       awarded},
      {awarded,    from_child(propose), no_action,            stay},
      {awarded,    from_child(tell),    &Buyer::report,       finish},
  });
  // clang-format on
};

int main() {
  Federation town;
  Federation harbour;
  const AgentOptions exported{.exports = {.peers = true}};
  town.add("swift", std::make_shared<Carrier>(9));
  harbour.add("steady", std::make_shared<Carrier>(7), exported);
  harbour.add("busy", std::make_shared<Carrier>(0), exported);

  const KeyPair town_keys = KeyPair::generate();
  const KeyPair harbour_keys = KeyPair::generate();
  Ncc town_ncc(town, {.name = "town", .keys = town_keys});
  Ncc harbour_ncc(harbour, {.name = "harbour", .keys = harbour_keys});
  harbour_ncc.set_peers({{"town", "", town_keys.public_key}});
  town_ncc.set_peers({{"harbour", "127.0.0.1:" + std::to_string(harbour_ncc.port()), harbour_keys.public_key}});

  // The harbour's advertisements arrive a moment after the link is up.
  while (town.ask(facilitator_name, "", recommend_all, enclose(call_for_proposals, "haul")).answer().json().size() <
         3) {
    std::this_thread::sleep_for(10ms);
  }
  town.add("buyer", std::make_shared<Buyer>()).issue(Buyer::buying, {.km = 120}).wait();
}

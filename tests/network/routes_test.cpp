// Registries' routes, with their offers carried by hand in any order.
#include "agents/registry/routes.hpp"

#include <doctest/doctest.h>

#include <deque>
#include <random>
#include <set>

namespace aques::agents {
namespace {

using namespace protocols;

std::string name_of(size_t node) { return "n" + std::to_string(node); }
Hop hop_of(size_t node) { return {name_of(node), "key" + std::to_string(node)}; }

/// Each node has the sources `open`, which is shared onward, `near`, which is shared, and `own`, which is not.
struct Mesh {
  using Link = std::pair<size_t, size_t>;

  Mesh(size_t size, std::mt19937& random) : random(random), nodes(size) {
    for (size_t link = 0; link < size * 3 / 2; ++link) {
      const size_t one = random() % size;
      const size_t other = random() % size;
      if (one != other) links.insert({{one, other}, {other, one}});
    }
    for (size_t node = 0; node < size; ++node) configure(node, true);
  }

  void configure(size_t node, bool has_sources) {
    Configure settings{.self = hop_of(node)};
    if (has_sources) settings.sources = {{"open", "files", {true, true}}, {"near", "files", {true}}, {"own", "files"}};
    for (const auto& [from, to] : links) {
      if (from == node) settings.peers.push_back(hop_of(to));
    }
    nodes[node].configure(settings);
  }

  void cut(Link link) {
    for (const auto& [from, to] : {link, Link(link.second, link.first)}) {
      down.insert({from, to});
      told.erase({from, to});
      nodes[to].lose(name_of(from));
    }
  }

  /// Carries offers until no node has news. Returns how many rounds that took.
  size_t settle() {
    std::vector order(links.begin(), links.end());
    size_t rounds = 0;
    for (bool has_news = true; std::exchange(has_news, false); ++rounds) {
      std::ranges::shuffle(order, random);
      for (const Link& link : order) {
        const Offers offers = nodes[link.first].offers_for(name_of(link.second));
        if (down.contains(link) || std::exchange(told[link], offers.digest) == offers.digest) continue;
        nodes[link.second].hear(name_of(link.first), offers);
        has_news = true;
      }
    }
    return rounds;
  }

  /// The fewest links from `start` to each node that it can reach.
  std::map<size_t, size_t> distances(size_t start) const {
    std::map<size_t, size_t> found{{start, 0}};
    for (std::deque waiting{start}; !waiting.empty(); waiting.pop_front()) {
      for (const Link& link : links) {
        if (link.first == waiting.front() && !down.contains(link) &&
            found.emplace(link.second, found[link.first] + 1).second)
          waiting.push_back(link.second);
      }
    }
    return found;
  }

  void check(const std::set<size_t>& without_sources = {}) const {
    for (size_t node = 0; node < nodes.size(); ++node) {
      const auto reach = distances(node);
      for (size_t owner = 0; owner < nodes.size(); ++owner) {
        if (owner == node) continue;
        const Holding* open = nodes[node].find("open@" + name_of(owner));
        const bool is_usable = open != nullptr && !open->is_lost();
        REQUIRE(is_usable == (reach.contains(owner) && !without_sources.contains(owner)));
        if (is_usable) REQUIRE(open->ways[0].offer.path.size() == reach.at(owner));
        if (without_sources.contains(owner) && down.empty()) REQUIRE(open == nullptr);
        if (!links.contains({node, owner})) REQUIRE(nodes[node].find("near@" + name_of(owner)) == nullptr);
        REQUIRE(nodes[node].find("own@" + name_of(owner)) == nullptr);
      }
    }
  }

  std::mt19937& random;
  std::vector<Routes> nodes;
  std::set<Link> links;
  std::set<Link> down;
  std::map<Link, uint64_t> told;
};

TEST_CASE("routes settle on the shortest paths, through cuts and withdrawals") {
  for (unsigned seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Mesh mesh(3 + seed % 6, random);
    const size_t most_rounds = 2 * mesh.nodes.size() + 2;
    CHECK(mesh.settle() <= most_rounds);
    mesh.check();
    for (const auto& link : mesh.links) {
      if (random() % 5 == 0) mesh.cut(link);
    }
    CHECK(mesh.settle() <= most_rounds);
    mesh.check();
    mesh.down.clear();
    mesh.configure(0, false);
    CHECK(mesh.settle() <= most_rounds);
    mesh.check({0});
  }
}

TEST_CASE("a peer cannot speak for another node") {
  Routes routes;
  routes.configure({.self = hop_of(0), .peers = {hop_of(1), hop_of(2)}});
  const sql::Audience only_us{false, {hop_of(0).key, hop_of(1).key}};
  routes.hear("n1", {{{"sales", "sales", "files", {hop_of(1)}, only_us}}});
  routes.hear("n2", {{{"sales", "sales", "files", {hop_of(1)}, {true}},
                      {"sales", "sales@n1", "files", {hop_of(2), hop_of(1)}, {true}},
                      {"sales", "sales@x", "files", {hop_of(2), {"n1", "forged"}}, {true}}}});
  routes.lose("n1");

  const Holding& real = *routes.find("sales@n1");
  CHECK(real.is_lost());
  CHECK(real.ways.size() == 1);
  CHECK(real.audience == only_us);
  CHECK(routes.find("sales@n2") != nullptr);
  CHECK(routes.find("sales@n1-forged") != nullptr);
  CHECK_THROWS_AS(routes.hear("n2", {{{"a\"b", "a", "files", {hop_of(2)}}}}), Failure);
  CHECK_THROWS_AS(routes.hear("n2", {{{"a", "a", "files", {}}}}), Failure);
}

}  // namespace
}  // namespace aques::agents

// AQUES_QUERIES and AQUES_SEED set how many queries are compared, and the first one's seed.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <format>

#include "tests/exactness/generator.hpp"
#include "tests/exactness/world.hpp"

namespace aques::testing {
namespace {

/// The rows change with every so many seeds.
constexpr uint64_t seeds_per_world = 2'500;

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : otherwise;
}

/// Each row as text. Zero and NaN lose their signs, since either may stand for a group of equal values.
std::vector<std::string> comparable(const Rows& rows, bool is_ordered) {
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back();
    for (const auto& value : row) {
      const std::string text = value.IsNull() ? "NULL" : "'" + value.ToString() + "'";
      line += value.type().IsFloating() && (text == "'-0.0'" || text == "'-nan'") ? "'" + text.substr(2) : text;
    }
  }
  if (!is_ordered) std::ranges::sort(lines);
  return lines;
}

std::optional<std::vector<std::string>> expected(World& world, const Generated& query) try {
  return comparable(world.expected(query.sql), query.is_ordered);
} catch (const std::runtime_error&) {
  return {};
}

/// How our answer differs from DuckDB's; empty if it does not.
std::string difference(World& world, const Generated& query, const std::vector<std::string>& theirs,
                       bool pushdown) try {
  const auto ours = comparable(world.client().ask(query.sql, pushdown), query.is_ordered);
  if (ours == theirs) return {};
  const auto [own, their] = std::ranges::mismatch(ours, theirs);
  return std::format("{} rows, not {}; first {}, not {}", ours.size(), theirs.size(), own == ours.end() ? "none" : *own,
                     their == theirs.end() ? "none" : *their);
} catch (const std::runtime_error& error) {
  return error.what();
}

TEST_CASE("queries on which MySQL errs, given these very rows, have DuckDB's answers") {
  for (const uint64_t seed : {19'732, 30'601, 47'311}) {
    World world(seed / seeds_per_world);
    const Generated query = generate_query(seed);
    INFO("seed ", seed, ": ", query.sql);
    const std::string problem = difference(world, query, expected(world, query).value(), true);
    CHECK_MESSAGE(problem.empty(), problem);
  }
}

TEST_CASE("generated queries have DuckDB's answers") {
  const uint64_t wanted = setting("AQUES_QUERIES", 1'000);
  const uint64_t first = setting("AQUES_SEED", 0);
  std::optional<World> world;
  uint64_t compared = 0;
  uint64_t with_rows = 0;
  uint64_t seed = first;
  for (; compared < wanted; ++seed) {
    if (!world || seed % seeds_per_world == 0) world.emplace(seed / seeds_per_world);
    const Generated query = generate_query(seed);
    INFO("seed ", seed, ": ", query.sql);
    const auto theirs = expected(*world, query);
    if (!theirs) continue;  // It overflows, say.
    const std::string problem = difference(*world, query, *theirs, seed % 10 != 9);
    if (!problem.empty()) FAIL_CHECK(problem, "\n", text_of(world->client().ask("EXPLAIN " + query.sql)));
    ++compared;
    with_rows += theirs->empty() ? 0 : 1;
  }
  MESSAGE(compared, " queries compared, ", with_rows, " with rows, from ", seed - first, " seeds");
  if (wanted >= 100) CHECK(2 * with_rows > seed - first);
}

}  // namespace
}  // namespace aques::testing

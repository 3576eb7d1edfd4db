#include <doctest/doctest.h>

#include <duckdb.hpp>
#include <random>

#include "sql/error.hpp"
#include "sql/execute/input.hpp"
#include "sql/types.hpp"
#include "tests/support/temp_folder.hpp"

namespace aques::sql {
namespace {

/// The rows of a query, and the same as pages.
struct Sample {
  explicit Sample(const std::string& sql) {
    duckdb::DuckDB database(nullptr);
    duckdb::Connection connection(database);
    const auto result = connection.Query(sql);
    REQUIRE_MESSAGE(!result->HasError(), result->ToString());
    for (const auto& type : result->types) columns.push_back({.type = type_text(type)});
    PageWriter writer([&](std::string page) { pages.push_back(std::move(page)); });
    while (const auto chunk = result->Fetch()) {
      rows += chunk->ToString();
      writer.write(*chunk);
    }
    writer.flush();
  }

  std::string read(const std::vector<std::string>& stream) const {
    duckdb::DataChunk chunk;
    chunk.Initialize(duckdb::Allocator::DefaultAllocator(), parse_types(columns));
    PageReader reader;
    std::string text;
    for (const auto& page : stream) {
      for (reader.add(page); reader.read(chunk);) text += chunk.ToString();
    }
    return text;
  }

  ResultColumns columns;
  std::string rows;
  std::vector<std::string> pages;
};

TEST_CASE("every type survives the trip through pages") {
  const Sample sample("SELECT * EXCLUDE (large_enum) FROM test_all_types()");
  CHECK(sample.read(sample.pages) == sample.rows);
}

TEST_CASE("a large value spans several pages") {
  const Sample sample("SELECT i, repeat(chr(97 + i::INTEGER), 700000) FROM range(3) t(i)");
  CHECK(sample.pages.size() > 8);
  BatchJoiner joiner;
  uint64_t rows = 0;
  for (const auto& page : sample.pages) {
    CHECK(page.size() <= page_bytes);
    rows += joiner.add(page).rows;
  }
  CHECK(rows == 3);
  CHECK((sample.read(sample.pages) == sample.rows));
}

TEST_CASE("a damaged page is refused, or read as other values") {
  const Sample sample("SELECT i, i::VARCHAR, [i, NULL], {'e': 'x'::ENUM('x', 'y')} FROM range(20) t(i)");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string page = sample.pages.at(0);
    page[random() % page.size()] = static_cast<char>(random());
    try {
      sample.read({page});
    } catch (const std::exception&) {
      ++refused;
    }
  }
  CHECK(refused > 50);
}

TEST_CASE("an input pauses its sender when full, unless it may spill") {
  Input input(10);
  int rooms = 0;
  input.on_room([&] { ++rooms; });
  CHECK(input.add({"first", 1}));
  CHECK_FALSE(input.add({"second", 1}));
  const testing::TempFolder folder;
  input.spill_to(folder.path());
  CHECK(input.add({"third", 1}));
  CHECK(std::filesystem::is_empty(folder.path()));

  std::string all;
  bool is_woken = false;
  for (std::string bytes; input.take(bytes, [&] { is_woken = true; }) == Input::Taken::rows;) all += bytes + " ";
  CHECK(all == "first second third ");
  CHECK(rooms == 1);
  input.finish();
  CHECK(is_woken);
}

}  // namespace
}  // namespace aques::sql

#include "tests/exactness/client.hpp"

#include <duckdb/common/types/data_chunk.hpp>

#include "agents/gui/gui.hpp"
#include "cli/node.hpp"
#include "sql/types.hpp"

namespace aques::testing {
namespace {

struct Collector : agents::ResultView {
  void begin(const protocols::Header& header) override {
    chunk.Initialize(duckdb::Allocator::DefaultAllocator(), sql::parse_types(header.columns));
  }
  void add(std::string_view page) override {
    for (pages.add(page); pages.read(chunk);) {
      for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
        Row& values = rows.emplace_back();
        for (const auto& column : chunk.data) values.push_back(column.GetValue(row));
      }
    }
  }
  void end(const protocols::Totals& /*totals*/) override {}
  void tick(const protocols::Progress& /*latest*/) override {}

  sql::PageReader pages;
  duckdb::DataChunk chunk;
  Rows rows;
};

}  // namespace

struct Client::Parts {
  explicit Parts(const cli::Settings& settings) : node(settings), gui(agents::add_gui(node.federation())) {}
  cli::Node node;
  AgentHandle gui;
};

Client::Client(const cli::Settings& settings) : parts_(std::make_unique<Parts>(settings)) {}
Client::~Client() = default;

Rows Client::ask(const std::string& sql, bool pushdown) try {
  Collector result;
  agents::run_query(parts_->gui, {.sql = sql, .timeout_seconds = 120, .pushdown = pushdown}, result, {});
  return std::move(result.rows);
} catch (const Failure& failure) {
  throw std::runtime_error(failure.what() + ("; " + failure.hint()));
}

std::string Client::local_operators(const std::string& sql) {
  const auto plan = nlohmann::json::parse(text_of(ask("EXPLAIN (FORMAT json) " + sql)));
  std::string names;
  for (const auto& step : plan.at("local")) {
    const std::string name = step.value("operator", "projection");
    if (name != "projection") names += (names.empty() ? "" : " ") + name;
  }
  return names;
}

uint64_t Client::rows_moved(const std::string& sql) {
  const auto plan = nlohmann::json::parse(text_of(ask("EXPLAIN (ANALYZE, FORMAT json) " + sql)));
  uint64_t rows = 0;
  for (const auto& fragment : plan.at("fragments")) rows += fragment.at("rows").get<uint64_t>();
  return rows;
}

std::string text_of(const Rows& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (const auto& value : row)
      text += (&value != row.data() ? "|" : &row != rows.data() ? ";" : "") + value.ToString();
  }
  return text;
}

}  // namespace aques::testing

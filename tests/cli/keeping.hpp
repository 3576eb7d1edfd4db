#pragma once
// What the tests of kept results share.

#include "agents/gui/gui.hpp"
#include "sql/output/result_writer.hpp"
#include "tests/cli/checks.hpp"

namespace aques::testing {

/// Rows of about 100 bytes, without end for the purposes of a test.
inline const std::string endless_sql = "SELECT i, repeat('x', 90) FROM range(1000000000000) t(i)";
/// A query that gives no row for hours.
inline const std::string slow_sql = "SELECT sum(i) FROM range(100000000000000) t(i)";

inline std::string numbers_sql(int rows) {
  return "SELECT i AS n, repeat('x', 90) AS filler FROM range(" + std::to_string(rows) + ") t(i) ORDER BY n";
}

/// The CSV of those rows of `numbers_sql`.
inline std::string numbers_csv(int from, int to) {
  std::string text = "n,filler\n";
  for (int row = from; row < to; ++row) text += std::to_string(row) + ',' + std::string(90, 'x') + '\n';
  return text;
}

/// Compares without printing megabytes.
inline bool same(const std::string& left, const std::string& right) { return left == right; }

inline std::string detach(const TestNode& node, const std::string& sql, const Words& more = {}) {
  const std::string line = output_of(Words{"query", "--node", node.folder(), "--detach", sql} + more);
  return line.substr(0, line.size() - 1);
}

inline Outcome fetch(const TestNode& node, const std::string& id, const Words& more = {}) {
  return run_aques(Words{"result", "fetch", node.folder(), id, "--format", "csv"} + more);
}

/// The id that a running `aques query` has announced.
inline std::string id_of(Process& query) {
  const std::string note = query.read_until([](const Outcome& so_far) { return so_far.err.contains('\n'); }).err;
  const std::string_view prefix = "keeping result ";
  REQUIRE_MESSAGE(note.starts_with(prefix), note);
  return note.substr(prefix.size(), note.find('\n') - prefix.size());
}

/// A client within the test's own process, which can speak for any principal.
struct Client {
  using State = protocols::KeptResult::State;

  explicit Client(const TestNode& node)
      : federation(Federation::join(node.folder())), gui(agents::add_gui(federation, true)) {}

  protocols::KeptResult describe(const std::string& id) const { return agents::describe_result(gui, id); }
  bool comes_to(State state, const std::string& id) const {
    return eventually([&] { return describe(id).state == state; });
  }

  std::string csv(const protocols::Fetch& order, const Principal& principal = {}) const {
    struct View : agents::ResultView {
      void begin(const protocols::Header& header) override {
        writer.emplace(sql::Format::csv, header.columns, [this](auto bytes) { text += bytes; });
      }
      void add(std::string_view page) override { writer->add(page); }
      void end(const protocols::Totals& totals) override { writer->finish(totals.rows); }
      void tick(const protocols::Progress& /*latest*/) override {}

      std::string text;
      std::optional<sql::ResultWriter> writer;
    } view;
    agents::fetch_result(gui, order, view, {}, principal);
    return view.text;
  }

  Federation federation;
  AgentHandle gui;
};

}  // namespace aques::testing

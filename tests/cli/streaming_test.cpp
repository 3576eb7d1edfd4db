// Long queries: cancelling them, and readers that are slow or gone.
#include <csignal>
#include <utility>

#include "tests/cli/checks.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {
namespace {

constexpr size_t memory_ceiling_bytes = 300'000'000;

enum class Route { direct, through_node, through_peer };

/// A PostgreSQL database with a view that takes an hour and one of 20 GB, and a way to query it.
class SlowSource {
 public:
  explicit SlowSource(Route route) : route_(route) {
    postgres().execute(database_, R"(
      CREATE VIEW sleepy AS SELECT 1 AS n FROM pg_sleep(3600);
      CREATE TABLE digits AS SELECT generate_series(1, 10000) AS n;
      CREATE VIEW endless AS SELECT a.n, lpad(b.n::text, 200, 'x') AS filler FROM digits a, digits b)");
    if (route == Route::direct) return;
    (route == Route::through_node ? near : far).add_source("pg", postgres().url(database_), {"--share"});
    near.start();
    if (route == Route::through_node) return;
    far.start();
    link(near, far);
    near.await("pg.digits");
  }

  Words asking(const std::string& sql) const {
    if (route_ != Route::direct) return command(near.asking(sql));
    return command({"query", "-s", "pg=" + postgres().url(database_), "--format", "csv", sql});
  }

  /// Waits until the server is at work on a query of ours and waiting for `event`.
  bool comes_to_wait_for(const std::string& event) const {
    return eventually([&] { return count_sessions("wait_event = '" + event + "'") > 0; });
  }
  bool comes_to_rest() const {
    return eventually([&] { return count_sessions("state <> 'idle'") == 0; });
  }

  TestNode near{"near"};
  TestNode far{"far"};

 private:
  int count_sessions(const std::string& condition) const {
    return std::stoi(postgres().execute(database_,
                                        "SELECT count(*) FROM pg_stat_activity WHERE pid <> pg_backend_pid() "
                                        "AND datname = current_database() AND " +
                                            condition));
  }

  Route route_;
  std::string database_ = postgres().new_database();
};

constexpr std::array routes{Route::direct, Route::through_node, Route::through_peer};

TEST_CASE("Ctrl-C and --timeout cancel the query at PostgreSQL, and leave no file") {
  for (const Route route : routes) {
    CAPTURE(route);
    const SlowSource source(route);
    const TempFolder folder;
    Process query(source.asking("FROM sleepy") + Words{"-o", folder.path() / "out.csv"});
    REQUIRE(source.comes_to_wait_for("PgSleep"));
    query.signal(SIGINT);
    check_refused_in_one_line(query.wait(), "cancelled");
    CHECK(source.comes_to_rest());
    CHECK(count_entries(folder.path()) == 0);

    check_refused(Process(source.asking("FROM sleepy") + Words{"--timeout", "0.5"}).wait(), "time");
    CHECK(source.comes_to_rest());
  }
}

TEST_CASE("a slow reader slows the source, memory stays flat, and other queries go on") {
  for (const Route route : routes) {
    CAPTURE(route);
    SlowSource source(route);
    Process query(source.asking("FROM endless"));
    query.read_until([](const Outcome& so_far) { return so_far.out.size() > 1'000'000; });
    // The server waits for us now and then in any case. Once it waits for good, the client is idle.
    std::chrono::milliseconds used{-1};
    int idle_checks = 0;
    REQUIRE(eventually([&] {
      idle_checks = std::exchange(used, query.cpu_time()) == query.cpu_time() ? idle_checks + 1 : 0;
      return idle_checks >= 5;
    }));
    REQUIRE(source.comes_to_wait_for("ClientWrite"));

    CHECK(Process(source.asking("SELECT count(*) AS n FROM digits")).wait().out == "n\n10000\n");
    CHECK(query.peak_bytes() < memory_ceiling_bytes);
    if (route != Route::direct) CHECK(source.near.process().peak_bytes() < memory_ceiling_bytes);
    if (route == Route::through_peer) CHECK(source.far.process().peak_bytes() < memory_ceiling_bytes);

    query.close_output();
    const Outcome outcome = query.wait();
    CHECK(outcome.status == 0);
    CHECK(outcome.err == "");
    CHECK(source.comes_to_rest());
  }
}

TEST_CASE("Ctrl-C reaches the source while the reader is stalled") {
  const SlowSource source(Route::direct);
  Process query(source.asking("FROM endless"));
  REQUIRE(source.comes_to_wait_for("ClientWrite"));
  query.signal(SIGINT);
  CHECK(source.comes_to_rest());
  CHECK(query.wait().status == 1);
}

TEST_CASE("the query of a killed client is cancelled") {
  const SlowSource source(Route::through_peer);
  Process query(source.asking("FROM sleepy"));
  REQUIRE(source.comes_to_wait_for("PgSleep"));
  CHECK(source.near.csv("SELECT max(n) AS n FROM digits") == "n\n10000\n");
  query.signal(SIGKILL);
  CHECK(source.comes_to_rest());
}

TEST_CASE("a node that stops fails its clients' queries") {
  for (const int signal : {SIGTERM, SIGKILL}) {
    CAPTURE(signal);
    SlowSource source(Route::through_node);
    Process query(source.asking("FROM endless"));
    REQUIRE(source.comes_to_wait_for("ClientWrite"));
    CHECK(source.near.stop(signal).status == (signal == SIGTERM ? 0 : 128 + SIGKILL));
    const Outcome outcome = query.wait();
    CHECK(outcome.status == 1);
    CHECK(outcome.err.starts_with("error: "));
    CHECK(source.comes_to_rest());
    source.near.start();
  }
}

TEST_CASE("a long query shows progress on a terminal") {
  const SlowSource source(Route::direct);
  Process query(source.asking("FROM sleepy"), {.errors_to_terminal = true});
  query.read_until([](const Outcome& so_far) { return so_far.err.contains("fragments done"); });
  query.signal(SIGINT);
  CHECK(query.wait().err.contains("\r\x1b[Kerror: "));
}

}  // namespace
}  // namespace aques::testing

// Where a query's work runs, and what happens when a site or a link fails under it.
#include <csignal>
#include <list>

#include "sql/optimize/placement.hpp"
#include "tests/network/network.hpp"

namespace aques::testing {
namespace {

/// Two sites with 60,000 rows each, which join to one.
struct TwoSites {
  TwoSites() {
    const std::string fill =
        "CREATE TABLE t (id INTEGER, word TEXT);" + rows_sql("t", "i, hex(randomblob(16))", 0, 60'000);
    north.add_source("n", sqlite_file(data, "n", fill), {"--share"});
    south.add_source("s", sqlite_file(data, "s", fill), {"--share"});
    for (TestNode* node : {&office, &north, &south}) node->start();
  }

  void await_sites(const TestNode& node) const {
    node.await("n.t");
    node.await("s.t");
  }

  TempFolder data;
  TestNode office{"office"}, north{"north"}, south{"south"};
  const std::string join = "SELECT count(*) AS n FROM n.t a JOIN s.t b ON a.id = b.id AND a.word <> b.word";
  static constexpr double slow = 4e6;
};

TEST_CASE_FIXTURE(TwoSites, "two sites send to each other where that is cheaper, if they share with each other") {
  const Cable to_north(office, north, slow);
  const Cable to_south(office, south, slow);
  await_sites(office);
  CHECK(nodes_in(explained(office, join)) == "north south");

  link(north, south);
  CHECK(eventually([&] { return explained(office, join, false)["fragments"].size() == 1; }));
  const uint64_t before = to_north.bytes_passed() + to_south.bytes_passed();
  CHECK(office.csv(join) == "n\n60000\n");
  CHECK(to_north.bytes_passed() + to_south.bytes_passed() - before < 100'000);

  output_of({"source", "share", north.folder(), "n", "--share-with", "office"});
  output_of({"source", "share", south.folder(), "s", "--share-with", "office"});
  CHECK(eventually([&] { return explained(office, join, false)["fragments"].size() == 2; }));
  CHECK(office.csv(join) == "n\n60000\n");
}

TEST_CASE_FIXTURE(TwoSites, "a node with no data lends its processors, only if it says so") {
  TestNode lender("lender");
  const Cable to_north(office, north, slow);
  const Cable to_south(office, south, slow);
  for (const TestNode* node : {&office, &north, &south}) link(lender, *node);
  lender.start();
  await_sites(lender);
  await_sites(office);
  CHECK(nodes_in(explained(office, join)) == "north south");

  lender.stop(SIGTERM);
  lender.edit(R"("lend_processors": false)", R"("lend_processors": true)");
  lender.start();
  CHECK(eventually([&] { return nodes_in(explained(office, join, false)) == "lender"; }));
  CHECK(office.csv(join) == "n\n60000\n");

  lender.stop(SIGKILL);  // The query is sent to it, and then runs without it.
  CHECK(office.csv(join) == "n\n60000\n");
}

TEST_CASE_FIXTURE(TwoSites, "the replica on the faster link is read, and then the less loaded one") {
  const Cable to_north(office, north, slow);
  link(office, south);
  await_sites(office);
  office.csv("FROM n.t");  // Links are measured by what crosses them.
  CHECK(eventually([&] { return nodes_in(explained(office, "FROM replicas(n.t, s.t)")) == "south"; }));

  const std::string heavy = "SELECT count(*) FROM replicas(s.t, n.t) a, replicas(s.t, n.t) b WHERE a.word < b.word";
  CHECK(nodes_in(explained(office, heavy, false)) == "south");
  std::list<Process> unread;
  for (int query = 0; query < 30; ++query) unread.emplace_back(command(south.asking("FROM range(1000000000)")));
  CHECK(eventually([&] { return nodes_in(explained(office, heavy, false)) == "north"; }));
  for (const Process& client : unread) client.signal(SIGKILL);
}

TEST_CASE_FIXTURE(TwoSites, "a short break loses no row, and a long one is routed around") {
  Cable to_north(office, north, 1e6);
  link(office, south);
  await_sites(office);
  const std::string expected = north.csv("FROM n.t");
  Process reader(command(office.asking("FROM n.t")));
  reader.read_until([](const Outcome& so_far) { return !so_far.out.empty(); });
  to_north.each(&test::Relay::cut);
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  to_north.each(&test::Relay::restore);
  const bool is_whole = reader.wait().out == expected;
  CHECK(is_whole);

  to_north.each(&test::Relay::freeze);
  check_refused(office.query("SELECT count(*) AS n FROM n.t"), "north");
  to_north.each(&test::Relay::restore);
  office.await("n.t");

  link(north, south);
  CHECK(eventually([&] { return explained(office, join, false)["placements"] == 3; }));
  to_north.each(&test::Relay::freeze);
  CHECK(office.csv("SELECT count(*) AS n FROM n.t") == "n\n60000\n");
  CHECK(nodes_in(explained(office, "SELECT count(*) FROM n.t")) == "south");
}

TEST_CASE_FIXTURE(TwoSites, "a site that dies after rows have reached the client fails the query by name") {
  const Cable to_north(office, north, 3e5);
  office.await("n.t");
  Process reader(command(office.asking("FROM n.t")));
  reader.read_until([](const Outcome& so_far) { return !so_far.out.empty(); });
  north.stop(SIGKILL);
  const Outcome outcome = reader.wait();
  CHECK(outcome.status == 1);
  CHECK(outcome.err.contains("north"));
}

TEST_CASE_FIXTURE(TwoSites, "keys go to a peer that may see them, and not through it to a node that may not") {
  link(office, north);
  link(north, south);
  output_of({"source", "share", south.folder(), "s", "--share-onward"});
  office.add_source("picks", data.write("picks.csv", "id\n7\n"), {"--share"});
  await_sites(office);
  const auto rows_from = [&](const std::string& source) {
    const auto plan = explained(office, "FROM picks.picks JOIN " + source + ".t USING (id)");
    return fragment_at(plan, source == "s" ? "s@south" : source)["rows"];
  };
  CHECK(rows_from("n") == 1);
  CHECK(rows_from("s") == 60'000);
  output_of({"source", "share", office.folder(), "picks", "--share-onward"});
  CHECK(rows_from("s") == 1);
}

TEST_CASE("a placement is chosen by time, or by bytes if those matter most") {
  using namespace sql;
  const std::vector<Plan> plans{{.demand = {.flows = {{"a", "", 1e6}, {"b", "", 1e6}}, .work_seconds = {{"", 0.1}}}},
                                {.demand = {.flows = {{"a", "", 1e3}, {"b", "a", 1e6}}, .work_seconds = {{"a", 0.1}}}}};
  const Condition behind_slow_links{.bytes_per_second = {{"a", 1e6}, {"b", 1e6}}};
  CHECK(choose_placement(plans, {{"", {}}, {"a", {}}}, false) == 0);
  CHECK(choose_placement(plans, {{"", behind_slow_links}, {"a", {}}}, false) == 1);
  CHECK(choose_placement(plans, {{"", behind_slow_links}, {"a", {.load = 50}}}, false) == 0);
  CHECK(choose_placement(plans, {{"", behind_slow_links}, {"a", {.bytes_per_second = {{"b", 1e5}}}}}, false) == 0);
  CHECK(choose_placement(plans, {{"", {}}, {"a", {.cores = 16}}}, false) == 1);
  CHECK(choose_placement(plans, {{"", {}}, {"a", {.load = 50}}}, true) == 1);
}

}  // namespace
}  // namespace aques::testing

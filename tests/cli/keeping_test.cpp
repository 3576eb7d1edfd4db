// Results that outlive their clients: taking over, going on, and the clients' profiles.
#include "tests/cli/keeping.hpp"

#include <csignal>
#include <mutex>
#include <random>

#include "cli/read_file.hpp"
#include "protocols/keep.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {
namespace {

using State = Client::State;

/// Far more than the pipes, credits and buffers between a source and its reader hold.
constexpr int many_rows = 200'000;

/// A node whose only connection to PostgreSQL shows whether a query still holds its source.
struct Office {
  Office() {
    postgres().execute(database, "CREATE VIEW numbers AS SELECT n, repeat('x', 90) AS filler FROM generate_series(0, " +
                                     std::to_string(many_rows - 1) + ") n");
    node.add_source("pg", postgres().url(database), {"--option", "connections=1"});
    node.start();
  }

  bool holds_source() const {
    return postgres().execute(database,
                              "SELECT count(*) FROM pg_stat_activity WHERE pid <> pg_backend_pid() "
                              "AND datname = current_database() AND state <> 'idle'")[0] != '0';
  }
  Words asking(const Words& more) const { return command(node.asking("FROM numbers") + more); }

  std::string database = postgres().new_database();
  TestNode node{"office"};
};

/// The messages that pass in a node while it lives.
class Listening {
 public:
  explicit Listening(const TestNode& node)
      : client_(node), observation_(client_.federation.observe([this](const TraceEvent& event) {
          const std::scoped_lock lock(mutex_);
          events_.push_back(event);
        })) {}

  /// All until now.
  std::vector<TraceEvent> take() {
    agents::list_results(client_.gui);
    const auto is_marker = [](const TraceEvent& event) {
      return event.performative == "ask-all" && event.receiver == "keeper";
    };
    std::vector<TraceEvent> taken;
    REQUIRE(eventually([&] {
      const std::scoped_lock lock(mutex_);
      taken = events_;
      return std::ranges::any_of(taken, is_marker);
    }));
    taken.erase(std::ranges::find_if(taken, is_marker), taken.end());
    return taken;
  }

 private:
  std::mutex mutex_;
  std::vector<TraceEvent> events_;
  Client client_;
  Observation observation_;
};

bool is_page_for_client(const TraceEvent& event) {
  return event.receiver.starts_with("gui") && event.language.starts_with("page");
}

size_t bytes_for_client(const std::vector<TraceEvent>& events) {
  size_t bytes = 0;
  for (const auto& event : events) bytes += is_page_for_client(event) ? event.content_bytes : 0;
  return bytes;
}

/// Waits until the result has stopped growing, and gives its rows.
uint64_t settled_rows(const Client& client, const std::string& id) {
  uint64_t rows = 0;
  int same_checks = 0;
  REQUIRE(eventually([&] {
    const uint64_t before = std::exchange(rows, client.describe(id).rows);
    same_checks = rows > 0 && rows == before ? same_checks + 1 : 0;
    return same_checks >= 10;
  }));
  return rows;
}

TEST_CASE("a detached query is listed, fetched any number of times in any format, and cancelled") {
  TestNode node("office");
  node.start();
  const std::string id = detach(node, "SELECT 1 AS n,\n  'a' AS s");
  CHECK(fetch(node, id).out == "n,s\n1,a\n");
  const TempFolder folder;
  output_of({"result", "fetch", node.folder(), id, "-o", folder.path() / "out.json"});
  CHECK(nlohmann::json::parse(cli::read_file(folder.path() / "out.json")) == R"([{"n":1,"s":"a"}])"_json);
  const std::string list = output_of({"result", "list", node.folder()});
  CHECK(list.contains(id + " | finished | 1 "));
  CHECK(list.contains("SELECT 1 AS n, 'a' AS s"));

  output_of({"result", "cancel", node.folder(), id});
  check_refused_in_one_line(fetch(node, id), "there is no result \"" + id + "\"");
  check_refused_in_one_line(fetch(node, "../aques.json"), "there is no result");
  check_refused(run_aques({"query", "--node", node.folder(), "--detach", "FROM nothing"}), "nothing");
  CHECK(count_entries(node.folder() + "/results") == 0);

  CHECK(fetch(node, detach(node, "SELECT 1 AS n WHERE false")).out == "n\n");
  CHECK(fetch(node, detach(node, "EXPLAIN SELECT 1")).out == node.csv("EXPLAIN SELECT 1"));
}

TEST_CASE("a detached statement keeps its count of changed rows") {
  TestNode node("office");
  node.start();
  node.csv("CREATE TABLE notes (n INTEGER)");
  const std::string id = detach(node, "INSERT INTO notes FROM range(5)");
  CHECK(fetch(node, id).out == "INSERT 5\n");
  node.stop(SIGKILL);
  node.start();
  CHECK(fetch(node, id).out == "INSERT 5\n");
  check_refused_in_one_line(fetch(node, id, {"--resume", node.folder() + "/rows.csv"}), "no rows");
  CHECK(node.csv("SELECT count(*) AS n FROM notes") == "n\n5\n");
}

TEST_CASE("wrong calls about keeping name their cause") {
  const auto check = [](const Words& call, const std::string& cause) {
    check_refused_in_one_line(run_aques(call), cause, 2);
  };
  check({"query", "--detach", "SELECT 1"}, "running node");
  check({"query", "--profile", "power", "SELECT 1"}, "running node");
  check({"query", "--profile", "solar", "SELECT 1"}, "no profile \"solar\"");
  check({"query", "--node", ".", "--detach", "-o", "x.csv", "SELECT 1"}, "--detach");
  check({"query", "--node", ".", "--idle", "-1", "SELECT 1"}, "negative");
  check({"result", "fetch", ".", "id", "--from", "-1"}, "negative");
  check({"result", "fetch", ".", "id", "--resume", "x.json", "--format", "json"}, "CSV");
}

TEST_CASE("a query follows its reader, and is drained once that leaves or vanishes") {
  Office office;
  const Client client(office.node);
  for (const int how : {SIGKILL, SIGINT, SIGPIPE}) {
    CAPTURE(how);
    Process query(office.asking({"--idle", "3600"}));
    const std::string id = id_of(query);
    query.read_until([](const Outcome& so_far) { return so_far.out.size() > 1'000'000; });
    CHECK(settled_rows(client, id) < many_rows / 2);
    CHECK(office.holds_source());

    how == SIGPIPE ? query.close_output() : query.signal(how);
    const Outcome left = query.wait();
    CHECK(left.err.contains("aques result fetch") == (how == SIGINT));
    REQUIRE(client.comes_to(State::finished, id));
    CHECK(office.node.csv("SELECT count(*) AS n FROM numbers") == "n\n200000\n");

    const TempFolder folder;
    const auto file = folder.write("rows.csv", left.out);
    output_of({"result", "fetch", office.node.folder(), id, "--resume", file});
    CHECK(same(cli::read_file(file), numbers_csv(0, many_rows)));
  }
}

TEST_CASE("a reader that is idle past its threshold frees the source, and goes on where it was") {
  Office office;
  const Client client(office.node);
  Listening listening(office.node);
  Process query(office.asking({"--idle", "0.3"}));
  const std::string id = id_of(query);
  REQUIRE(client.comes_to(State::finished, id));
  CHECK(eventually([&] { return !office.holds_source(); }));
  const uint64_t stored_bytes = client.describe(id).bytes;

  CHECK(same(query.wait().out, numbers_csv(0, many_rows)));
  CHECK(bytes_for_client(listening.take()) <= stored_bytes);
  CHECK(agents::list_results(client.gui).empty());
}

TEST_CASE("a client that did not ask for keeping takes its query with it") {
  Office office;
  Process query(office.asking({"--profile", "unrestricted"}));
  query.read_until([](const Outcome& so_far) { return !so_far.out.empty(); });
  query.signal(SIGKILL);
  CHECK(eventually([&] { return !office.holds_source(); }));
  CHECK(agents::list_results(Client(office.node).gui).empty());
}

TEST_CASE("queries that are abandoned while DuckDB works on them do the node no harm") {
  TestNode node("office");
  const TempFolder data;
  const std::string file = data.path() / "numbers.parquet";
  output_of({"query", "-o", file, "SELECT i AS n FROM range(5000000) t(i)"});
  node.add_source("file", file);
  node.start();
  for (int round = 0; round < 20; ++round) {
    for (const std::string table : {"file.numbers", "range(100000000000) t(n)"}) {
      Process query(command(node.asking("SELECT md5(n::TEXT) FROM " + table)));
      REQUIRE(query.read_until([](const Outcome& so_far) { return so_far.out.size() > 300'000; }).err == "");
    }
  }
  CHECK(node.stop(SIGTERM).status == 0);
}

TEST_CASE("going on from a row sends none of those before it") {
  TestNode node("office");
  node.start();
  const std::string id = detach(node, numbers_sql(many_rows));
  Listening listening(node);
  CHECK(fetch(node, id, {"--from", std::to_string(many_rows - 10)}).out == numbers_csv(many_rows - 10, many_rows));
  CHECK(bytes_for_client(listening.take()) < 11 * 102);
  CHECK(fetch(node, id, {"--from", std::to_string(many_rows)}).out == "n,filler\n");
  check_refused_in_one_line(fetch(node, id, {"--from", std::to_string(many_rows + 1)}), "has 200000 rows");
}

TEST_CASE("any stretch of rows can be fetched, whatever their types and sizes") {
  TestNode node("office");
  node.start();
  const Client client(node);
  const std::string sql = R"(
    SELECT i, nullif(i % 3, 0) AS gaps, range(i % 4) AS list, {'a': i, 'b': [NULL, i::TEXT]} AS struct,
      [i, -i]::BIGINT[2] AS pair, MAP {i: 'v'} AS map, ('x', i) AS unnamed, 'b'::ENUM('a', 'b') AS choice,
      repeat('y', if(i = 4100, 3000000, i % 30)) AS text
    FROM range(9000) t(i) ORDER BY i)";
  const std::string all = node.csv(sql);
  std::vector<size_t> line_ends;
  for (size_t at = all.find('\n'); at != std::string::npos; at = all.find('\n', at + 1)) line_ends.push_back(at + 1);
  const std::string id = agents::keep_query(client.gui, {.query = {.sql = sql}, .idle_seconds = 3600}, {});
  CHECK(same(client.csv({.id = id}), all));

  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  std::vector<std::pair<uint64_t, uint64_t>> stretches{{0, 0}, {2047, 2}, {2048, 2048}, {4100, 1}, {8999, 5}};
  for (int i = 0; i < 30; ++i) stretches.emplace_back(random() % 9000, random() % 3000);
  for (const auto& [from, count] : stretches) {
    INFO(count, " rows from ", from);
    const size_t start = line_ends[from];
    const size_t end = line_ends[std::min<uint64_t>(from + count, 9000)];
    CHECK(same(client.csv({.id = id, .from_row = from, .max_rows = count, .compressed = count % 2 == 1}),
               all.substr(0, line_ends[0]) + all.substr(start, end - start)));
  }
}

TEST_CASE("rows can be fetched while the query runs, and stopping it frees its disk") {
  TestNode node("office");
  node.start();
  const Client client(node);
  const std::string id = agents::keep_query(client.gui, {.query = {.sql = endless_sql}}, {});
  CHECK(std::ranges::count(client.csv({.id = id, .from_row = 50'000, .max_rows = 7}), '\n') == 8);
  CHECK(client.describe(id).state == State::running);
  agents::stop_result(client.gui, id);
  CHECK(client.describe(id).state == State::cancelled);
  CHECK(std::filesystem::file_size(node.folder() + "/results/" + id + ".result") < 1000);
  check_refused_in_one_line(fetch(node, id), "cancelled");
}

TEST_CASE("cancelling a result stops its query at the source, and ends a fetch that waits for it") {
  Office office;
  postgres().execute(office.database, "CREATE VIEW sleepy AS SELECT 1 AS n FROM pg_sleep(3600)");
  const std::string id = detach(office.node, "FROM sleepy");
  Process waiting(command({"result", "fetch", office.node.folder(), id}));
  REQUIRE(eventually([&] { return office.holds_source(); }));
  output_of({"result", "cancel", office.node.folder(), id});
  check_refused_in_one_line(waiting.wait(), "result");
  CHECK(eventually([&] { return !office.holds_source(); }));
}

TEST_CASE("--resume completes a CSV file that ends at any byte, and leaves another file alone") {
  TestNode node("office");
  node.start();
  const std::string id = detach(node, "SELECT unnest(['a\n\"b', NULL, 'c']) AS \"x\ny\"");
  const std::string whole = fetch(node, id).out;
  const TempFolder folder;
  for (size_t bytes = 0; bytes <= whole.size(); ++bytes) {
    const auto file = bytes == 0 ? folder.path() / "rows.csv" : folder.write("rows.csv", whole.substr(0, bytes));
    output_of({"result", "fetch", node.folder(), id, "--resume", file});
    CHECK(cli::read_file(file) == whole);
  }
  const auto other = folder.write("other.csv", "z\n1\n2");
  check_refused_in_one_line(fetch(node, id, {"--resume", other}), "header");
  CHECK(cli::read_file(other) == "z\n1\n2");
}

TEST_CASE("an intermittent client's query never waits for it") {
  Office office;
  Listening listening(office.node);
  Process query(office.asking({"--profile", "intermittent"}));
  CHECK(Client(office.node).comes_to(State::finished, id_of(query)));
  CHECK(same(query.wait().out, numbers_csv(0, many_rows)));
  const auto events = listening.take();
  const auto deposit = std::ranges::find(events, protocols::store_protocol, &TraceEvent::protocol);
  REQUIRE(deposit != events.end());
  CHECK(nlohmann::json::parse(deposit->content).at("idle_seconds") == 0);
}

TEST_CASE("a client short of power hears nothing between the id and the whole result") {
  Office office;
  const auto messages_while_preparing = [&](const std::string& profile) {
    Listening listening(office.node);
    CHECK(same(Process(office.asking({"--profile", profile})).wait().out, numbers_csv(0, many_rows)));
    const auto events = listening.take();
    const auto last_page = std::ranges::find_if(events | std::views::reverse, [](const TraceEvent& event) {
      return event.sender == "facilitator" && event.language == "page";
    });
    return std::count_if(events.begin(), last_page.base(), [](const TraceEvent& event) {
      return event.receiver.starts_with("gui") && event.sender != "facilitator" ? event.performative != "ended"
                                                                                : is_page_for_client(event);
    });
  };
  CHECK(messages_while_preparing("power") == 1);
  CHECK(messages_while_preparing("unrestricted") > 50);
}

TEST_CASE("a client short of network is sent fewer bytes, from a plan that favours them") {
  Office office;
  const auto run = [&](const std::string& profile) {
    Listening listening(office.node);
    CHECK(same(Process(office.asking({"--profile", profile})).wait().out, numbers_csv(0, many_rows)));
    const auto events = listening.take();
    const auto asked = std::ranges::find(events, "evaluate", &TraceEvent::performative);
    REQUIRE(asked != events.end());
    CHECK(nlohmann::json::parse(asked->content).at("fewest_bytes") == (profile == "network"));
    return bytes_for_client(events);
  };
  const size_t compressed = run("network");
  CHECK(compressed > 0);
  CHECK(compressed < run("unrestricted") / 10);
}

}  // namespace
}  // namespace aques::testing

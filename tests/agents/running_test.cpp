// How the task manager runs fragments within a node's limits.
#include <list>

#include "facilitator/federation.hpp"
#include "protocols/query.hpp"
#include "tests/agents/site.hpp"
#include "tests/support/database_files.hpp"

namespace aques::testing {
namespace {

const std::string wide_rows =
    "CREATE TABLE t AS SELECT g AS id, repeat(md5(g::text), 4) AS pad FROM generate_series(1, 500000) g; ANALYZE t";

TEST_CASE("a large table is read in parts, and each row comes once") {
  const Database data(wide_rows + "; INSERT INTO t SELECT g, '' FROM generate_series(500001, 520000) g");
  TestNode node("node");
  node.add_source("data", data.url());
  node.start();
  const std::string sql = "SELECT count(DISTINCT id) AS ids, count(reverse(pad)) AS n, median(id) AS middle FROM t";
  CHECK(explained(node, sql)["fragments"][0]["parts"] > 1);
  CHECK(node.csv(sql) == "ids,n,middle\n520000,520000,260000.5\n");
}

TEST_CASE("all fragments of a source see one snapshot") {
  const Database data(R"(
    CREATE TABLE t AS SELECT 1 AS n;
    CREATE VIEW slow AS SELECT n FROM t WHERE (SELECT pg_sleep(2)) IS NOT NULL)");
  const TempFolder files;
  TestNode node("node");
  node.add_source("data", data.url(), {"--option", "connections=1"});
  node.add_source("other", files.write("other.csv", "n\n1\n"));
  node.start();
  const std::string sql =
      "SELECT sum(n) AS total FROM (SELECT n FROM slow UNION ALL SELECT n FROM other UNION ALL SELECT n FROM t)";
  REQUIRE(explained(node, sql, false)["fragments"].size() == 3);
  Process query(command(node.asking(sql)));
  REQUIRE(eventually(
      [&] { return data.run("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "1"; }));
  data.run("UPDATE t SET n = 100");
  CHECK(query.wait().out == "total\n3\n");
}

TEST_CASE("the text port's unread queries leave places for others") {
  TestNode node("node");
  node.edit("\"max_queries\": 64", "\"max_queries\": 2");
  node.start();
  Federation federation = Federation::join(node.folder());
  const auto ask = [&] {
    return federation.ask(facilitator_name, "", evaluate, "FROM range(1000000000)", Principal::text_port());
  };
  const std::array unread{ask(), ask()};
  CHECK(eventually([&] { return output_of({"status", node.folder()}).contains("    2 | text port"); }));
  CHECK(node.csv("SELECT 1 AS n") == "n\n1\n");
}

TEST_CASE("a view that gives other rows each time is read each time") {
  const Database database("CREATE VIEW v AS SELECT random() AS r");
  const TempFolder data;
  run_sqlite(data.path() / "v.db", "CREATE VIEW v AS SELECT CAST(random() AS REAL) AS r");
  run_duckdb(data.path() / "v.duckdb", "CREATE VIEW v AS SELECT random() AS r");
  for (const std::string& url :
       {database.url(), std::string(data.path() / "v.db"), std::string(data.path() / "v.duckdb")}) {
    CHECK(output_of({"query", "--format", "csv", "--no-pushdown", "-s", "s=" + url,
                     "SELECT count(DISTINCT r) AS n FROM (FROM v UNION ALL FROM v)"}) == "n\n2\n");
  }
}

TEST_CASE("queries finish with every cap set to 1, and spill past the memory limit") {
  const Database first(wide_rows);
  const Database second(wide_rows);
  TestNode north("north");
  TestNode south("south");
  north.add_source("first", first.url(), {"--share"});
  south.add_source("second", second.url(), {"--share"});
  link(north, south);
  for (TestNode* node : {&north, &south}) {
    node->edit("\"max_queries\": 64", "\"max_queries\": 1");
    node->edit("\"max_connections\": 8", "\"max_connections\": 1");
    node->edit("\"memory_limit_mb\": 0", "\"memory_limit_mb\": 96");
    node->start();
  }
  north.await("second.t");
  south.await("first.t");

  // Each query has two large fragments at one source, and the two nodes ask in opposite directions at once.
  const auto chain = [](const std::string& outer, const std::string& inner) {
    return std::format(
        "SELECT count(*) AS n FROM {0}.t a JOIN {1}.t b ON b.pad = a.pad JOIN {0}.t c ON c.pad = "
        "reverse(reverse(b.pad)) AND c.id > 0",
        outer, inner);
  };
  std::list<Process> queries;
  for (const TestNode* node : {&north, &south}) {
    queries.emplace_back(command(node->asking(chain("first", "second"))));
    queries.emplace_back(command(node->asking(chain("second", "first"))));
  }
  const std::string sessions =
      "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'aques' AND datname = current_database()";
  for (auto& query : queries) {
    const Outcome outcome = query.wait();
    CHECK(outcome.err == "");
    CHECK(outcome.out == "n\n500000\n");
    CHECK(first.run(sessions) == "1");
  }
}

TEST_CASE("a query waits for its turn, and can be cancelled while it waits") {
  TestNode node("node");
  node.edit("\"max_queries\": 64", "\"max_queries\": 1");
  node.start();
  Federation federation = Federation::join(node.folder());
  const auto ask = [&](const protocols::Evaluate& request) {
    return federation.ask(facilitator_name, protocols::query_protocol, evaluate, request);
  };
  const Conversation holder = ask({.sql = "SELECT 1", .credits = 0});
  REQUIRE(holder.answer().performative() == reply);

  CHECK_THROWS_WITH(ask({.sql = "SELECT 2", .timeout_seconds = 0.3}).wait(),
                    "the query ran past its time limit of 0.3 s");
  const Conversation waiting = ask({.sql = "SELECT 3"});
  holder.send(credit);
  CHECK_NOTHROW(waiting.wait());
}

TEST_CASE("a source's name stands for its only table") {
  const TempFolder files;
  const std::string source = "sales=" + files.write("q3.csv", "n\n1\n").string();
  CHECK(output_of({"query", "--format", "csv", "-s", source, "SELECT sales.n FROM sales"}) == "n\n1\n");
}

TEST_CASE("a bare name is refused while a source that may have it too cannot be listed") {
  const TempFolder files;
  const Words call{"query", "-s", "old=" + files.write("t.csv", "n\n1\n").string(), "-s",
                   "live=" + (files.path() / "absent.sqlite").string()};
  CHECK(run_aques(call + Words{"FROM t"}).err.contains("write old.t"));
  CHECK(run_aques(call + Words{"FROM old.t"}).status == 0);
}

TEST_CASE("a correlated ANY tells apart the rows of one key") {
  const TempFolder files;
  std::string many = "k,y\n";
  for (int row = 0; row < 100; ++row) many += "1,5\n";
  const Words call{"query",
                   "--format",
                   "csv",
                   "-s",
                   "l=" + files.write("l.csv", "k,x\n1,1\n1,9\n").string(),
                   "-s",
                   "r=" + files.write("r.csv", many).string(),
                   "SELECT x FROM l WHERE k > 0 AND x > ANY (SELECT y FROM r WHERE r.k = l.k) UNION ALL SELECT 0"};
  CHECK(output_of(call) == "x\n9\n0\n");
  CHECK(output_of(call + Words{"--no-pushdown"}) == "x\n9\n0\n");
}

TEST_CASE("a result does not replace its own source") {
  const TempFolder files;
  const std::string file = files.write("t.csv", "n\n1\n");
  CHECK(run_aques({"query", "-s", "t=" + file, "-o", file, "SELECT 2"}).status == 2);
  CHECK(std::filesystem::file_size(file) == 4);
}

TEST_CASE("any agent can send plain SQL, and gets rows as JSON") {
  TestNode node("node");
  node.start();
  Federation federation = Federation::join(node.folder());
  const Conversation query = federation.ask(facilitator_name, {}, evaluate, bytes("SELECT 6 * 7 AS answer", "sql"));
  std::string rows;
  while (const auto message = query.receive()) {
    if (message->performative() == tell) rows += message->json().dump();
  }
  CHECK(rows == R"([{"answer":42}])");
}

}  // namespace
}  // namespace aques::testing

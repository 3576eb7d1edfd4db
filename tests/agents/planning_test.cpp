// What the optimizers and the learner do for a served node, and that no remembered plan gives a stale answer.
#include <csignal>
#include <mutex>

#include "facilitator/federation.hpp"
#include "protocols/query.hpp"
#include "tests/agents/site.hpp"

namespace aques::testing {
namespace {

const std::string visits = R"(
  CREATE TABLE visit AS SELECT g AS id, g % 100000 AS guest, repeat('x', 80) AS note FROM generate_series(1, 600000) g;
  CREATE INDEX ON visit (guest); ANALYZE visit)";

/// The statistics of `guest` say that all are gold, and then that changes.
const std::string few_gold_guests = R"(
  CREATE TABLE guest WITH (autovacuum_enabled = off) AS SELECT g AS id, 'gold' AS tier FROM generate_series(0, 99999) g;
  ANALYZE guest; UPDATE guest SET tier = 'plain' WHERE id >= 3)";

const std::string gold_visits = "SELECT v.id, note FROM visit v JOIN guest g ON g.id = v.guest WHERE tier = 'gold'";

TEST_CASE("the dynamic optimizer rescues a plan that wrong statistics have spoiled, and the learner remembers") {
  // The view holds the large fragment back, so that the small one is sure to end first.
  const Database log(visits + R"(; ALTER TABLE visit RENAME TO stored;
    CREATE VIEW visit AS SELECT * FROM stored WHERE (SELECT pg_sleep(1)) IS NOT NULL)");
  const Database crm(few_gold_guests);
  TestNode node("node");
  node.add_source("log", log.url());
  node.add_source("crm", crm.url());
  node.start();
  REQUIRE(fragment_at(explained(node, gold_visits, false), "log")["keys"].empty());

  const auto rescued = explained(node, gold_visits);
  CHECK(rescued["replans"] > 0);
  CHECK(rescued["rows"] == 18);
  CHECK(fragment_at(rescued, "log")["starts"] == 2);
  CHECK(fragment_at(rescued, "log")["keys"][0]["sent"] == 3);
  CHECK(fragment_at(rescued, "log")["rows"] == 18);

  node.stop(SIGTERM);
  node.start();
  const auto informed = explained(node, gold_visits);
  CHECK(informed["replans"] == 0);
  CHECK(fragment_at(informed, "log")["starts"] == 1);
  CHECK(fragment_at(informed, "log")["rows"] == 18);
}

TEST_CASE("keys that prove too many are not sent") {
  const Database log(visits);
  const Database crm(R"(
    CREATE TABLE guest WITH (autovacuum_enabled = off) AS SELECT g AS id, g::text AS tier FROM generate_series(0, 199999) g;
    ANALYZE guest; UPDATE guest SET tier = 'gold')");
  TestNode node("node");
  node.add_source("log", log.url());
  node.add_source("crm", crm.url());
  node.start();
  REQUIRE(!fragment_at(explained(node, gold_visits, false), "log")["keys"].empty());
  const auto plan = explained(node, gold_visits);
  CHECK(plan["rows"] == 600000);
  CHECK(fragment_at(plan, "log")["keys"].empty());
}

TEST_CASE("a source sends a product in the place of its factors, also for rows on which DuckDB would overflow") {
  const Database data(R"(
    CREATE TABLE line (id int, price numeric(15,2), rate numeric(15,2));
    INSERT INTO line VALUES (1, 10.10, 0.25), (2, 9999999999999, -9999999999999), (3, NULL, 0.5))");
  const TempFolder files;
  TestNode node("node");
  node.add_source("data", data.url());
  node.add_source("other", files.write("kept.csv", "id\n1\n3\n"));
  node.start();
  const std::string sql = "SELECT sum(price * (1 - rate)) AS total FROM line JOIN kept USING (id)";
  CHECK(fragment_at(explained(node, sql, false), "data")["sql"].get<std::string>().contains(" * "));
  CHECK(node.csv(sql) == "total\n7.5750\n");
}

TEST_CASE("the learner corrects the size of a table") {
  const Database data(
      "CREATE TABLE t (n int); INSERT INTO t SELECT generate_series(1, 5000);"
      "CREATE VIEW v AS SELECT n FROM t WHERE n % 1 = 0");
  TestNode node("node");
  node.add_source("data", data.url());
  node.start();
  REQUIRE(explained(node, "FROM v", false)["fragments"][0]["estimated_rows"] != 5000);
  node.csv("FROM v");
  CHECK(explained(node, "SELECT n + 1 FROM v", false)["fragments"][0]["estimated_rows"] == 5000);
}

TEST_CASE("a plan that is used again gives a fresh answer") {
  const Database data("CREATE TABLE t AS SELECT g AS id, 'row ' || g AS label FROM generate_series(1, 100) g; ANALYZE");
  TestNode node("node");
  node.add_source("data", data.url());
  node.start();

  SUBCASE("with other literals") {
    for (const char* id : {"7", "8", "77", "7"}) {
      CHECK(node.csv(std::string("SELECT label FROM t WHERE id = ") + id) == std::string("label\nrow ") + id + "\n");
    }
    CHECK(node.csv("SELECT label FROM t WHERE id = 7.5") == "label\n");
    CHECK(node.csv("SELECT label FROM t WHERE id = 5000000000") == "label\n");
    CHECK(node.csv("SELECT count(*) AS n FROM t WHERE id < 5") == "n\n4\n");
    CHECK(node.csv("SELECT count(*) AS n FROM t WHERE id < 9") == "n\n8\n");
  }
  SUBCASE("at another time") {
    const std::string clock = "SELECT now() FROM t WHERE id = 1";
    CHECK(node.csv(clock) != node.csv(clock));
    data.run("CREATE TABLE ping (sent timestamptz)");
    const std::string past = "SELECT count(*) AS n FROM ping WHERE sent <= now()";
    CHECK(node.csv(past) == "n\n0\n");
    data.run("INSERT INTO ping VALUES (clock_timestamp())");
    CHECK(node.csv(past) == "n\n1\n");
  }
  SUBCASE("after a row has come that lies outside the statistics") {
    const std::string beyond = "SELECT count(*) AS n FROM t WHERE id > 100 OR id IS NULL";
    CHECK(node.csv(beyond) == "n\n0\n");
    data.run("INSERT INTO t VALUES (101, 'new'), (NULL, 'none')");
    CHECK(node.csv(beyond) == "n\n2\n");
  }
  SUBCASE("after the table has changed") {
    const std::string first = "FROM t WHERE id = 1";
    CHECK(node.csv(first) == "id,label\n1,row 1\n");
    CHECK(node.csv("FROM t LIMIT 0") == "id,label\n");
    data.run("ALTER TABLE t ALTER id TYPE real");
    CHECK(node.csv(first) == "id,label\n1.0,row 1\n");
    data.run("ALTER TABLE t ADD extra int DEFAULT 4");
    CHECK(node.csv("SELECT extra FROM t WHERE id = 1") == "extra\n4\n");
    data.run("ALTER TABLE t DROP label");
    CHECK(node.csv("FROM t LIMIT 0") == "id,extra\n");
    data.run("DROP TABLE t");
    CHECK(node.query(first).err.contains("does not exist"));
  }
  SUBCASE("for someone who may not see the table") {
    Federation federation = Federation::join(node.folder());
    const auto ask_as = [&](const Principal& principal) {
      const protocols::Evaluate request{"FROM t WHERE id = 1"};
      return federation.ask(facilitator_name, protocols::query_protocol, evaluate, request, principal).answer();
    };
    CHECK(ask_as(Principal::administrator()).performative() == reply);
    for (const Principal& other : {Principal::user("ana"), Principal::peer("north"), Principal::text_port()}) {
      CHECK_THROWS_WITH(ask_as(other), "table \"t\" does not exist");
    }
  }
}

TEST_CASE("no key of an unshared source reaches a peer, even where that would be faster") {
  const Database log(visits);
  const TempFolder files;
  TestNode office("office");
  TestNode depot("depot");
  office.add_source("secret", files.write("suspect.csv", "id\n31337\n"));
  office.add_source("open", files.write("guest.csv", "id\n42424\n"), {"--share"});
  depot.add_source("log", log.url(), {"--share"});
  link(office, depot);
  office.start();
  depot.start();
  office.await("log.visit");

  // The text of everything that the depot's agents hear or say.
  std::mutex mutex;
  std::string heard;
  Federation at_depot = Federation::join(depot.folder());
  const Observation watch = at_depot.observe([&](const TraceEvent& event) {
    const std::scoped_lock lock(mutex);
    heard += event.content;
  });
  const auto has_heard = [&](const char* text) {
    const std::scoped_lock lock(mutex);
    return heard.contains(text);
  };

  const auto kept_home = explained(office, "SELECT v.id FROM visit v JOIN suspect s ON s.id = v.guest");
  CHECK(kept_home["rows"] == 6);
  CHECK(fragment_at(kept_home, "log")["rows"] == 600000);

  const auto sent = explained(office, "SELECT v.id FROM visit v JOIN open.guest g ON g.id = v.guest");
  CHECK(fragment_at(sent, "log")["rows"] == 6);
  CHECK(eventually([&] { return has_heard("'42424'") || has_heard("(42424)"); }));
  CHECK_FALSE(has_heard("'31337'"));
  CHECK_FALSE(has_heard("(31337)"));
}

}  // namespace
}  // namespace aques::testing

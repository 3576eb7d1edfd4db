// One served node: its life, and what cannot harm it.
#include <csignal>
#include <list>

#include "cli/read_file.hpp"
#include "tests/cli/checks.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {
namespace {

/// A running node with one file as its source.
struct Office {
  Office() {
    node.add_source("shop", sales);
    node.start();
  }
  void check_answers() const { CHECK(node.csv("SELECT sum(n) AS total FROM shop.sales") == "total\n3\n"); }

  TempFolder data;
  std::string sales = data.write("sales.csv", "n\n1\n2\n");
  TestNode node{"office"};
};

TEST_CASE_FIXTURE(Office, "a node stops cleanly on SIGTERM and SIGINT, and starts again after kill -9") {
  for (const int signal : {SIGTERM, SIGINT, SIGKILL}) {
    check_answers();
    CHECK(node.stop(signal).status == (signal == SIGKILL ? 128 + SIGKILL : 0));
    check_refused_in_one_line(node.query("SELECT 1"), "not running");
    check_refused_in_one_line(run_aques({"status", node.folder()}), "not running");
    node.start();
  }
  check_answers();
}

TEST_CASE_FIXTURE(Office, "a port or a folder in use is named, and its node goes on") {
  const TempFolder rival;
  output_of({"init", rival.path(), "--name", "rival", "--port", std::to_string(node.port())});
  check_refused_in_one_line(run_aques({"serve", rival.path()}), std::to_string(node.port() + 2));
  check_refused_in_one_line(run_aques({"serve", node.folder()}), "already");
  check_answers();
}

TEST_CASE_FIXTURE(Office, "sources come and go while the node runs") {
  node.add_source("stock", data.write("items.csv", "name\nbolt\n"));
  CHECK(node.csv("SELECT name FROM items") == "name\nbolt\n");
  CHECK(node.csv("SHOW TABLES").contains("items"));
  CHECK(node.csv("DESCRIBE stock.items").contains("name,VARCHAR"));
  CHECK(output_of({"status", node.folder()}).contains("items.csv | up, 1 table\n"));

  output_of({"source", "remove", node.folder(), "stock"});
  check_refused(node.query("SELECT name FROM items"), "items");
  CHECK_FALSE(node.csv("SHOW TABLES").contains("items"));
  check_answers();
}

TEST_CASE_FIXTURE(Office, "a source that fails is named without its password, and the others still answer") {
  const std::string database = postgres().new_database();
  postgres().execute(database,
                     "CREATE ROLE clerk LOGIN PASSWORD 'letmein'; CREATE TABLE t AS SELECT 1 AS n;"
                     "GRANT SELECT ON t TO clerk");
  const auto url = [&](const std::string& password, const std::string& socket_folder) {
    return "postgresql://clerk:" + password + "@/" + database + "?host=" + socket_folder;
  };
  const std::vector<std::array<std::string, 3>> failing{
      {"locked", url("swordfish", postgres().folder()), "password authentication failed"},
      {"unreachable", url("swordfish", data.path()), data.path()},
      {"missing", data.path() / "absent.sqlite", "absent.sqlite"}};

  std::string printed;
  for (const auto& [name, source_url, cause] : failing) {
    const std::string sql = "SELECT * FROM " + name + ".t";
    const Outcome added = run_aques({"source", "add", node.folder(), name, source_url});
    node.add_source(name, source_url, {"--no-check"});
    for (const Outcome& outcome : {added, node.query(sql), run_aques({"query", "-s", name + "=" + source_url, sql})}) {
      check_refused_in_one_line(outcome, "\"" + name + "\"");
      CHECK(outcome.err.contains(cause));
      printed += outcome.err;
    }
  }
  node.add_source("open", url("letmein", postgres().folder()));
  CHECK(node.csv("SELECT n FROM open.t") == "n\n1\n");
  check_answers();

  const std::string status = output_of({"status", node.folder()});
  CHECK(status.contains("down: "));
  printed += status + output_of({"source", "list", node.folder()}) + node.csv("EXPLAIN SELECT n FROM open.t");
  printed += node.stop(SIGTERM).err;
  CHECK_FALSE(printed.contains("swordfish"));
  CHECK_FALSE(printed.contains("letmein"));
}

TEST_CASE_FIXTURE(Office, "SQL can read and write nothing but the node's sources") {
  const std::string secret = data.write("secret.csv", "word\nswordfish\n");
  const std::string fresh = data.path() / "fresh";
  for (const std::string& sql :
       Words{"FROM '" + secret + "'", "FROM read_csv('" + secret + "')", "FROM read_text('" + secret + "')",
             "FROM glob('" + data.path().string() + "/*')", "FROM query('FROM read_csv(''" + secret + "'')')",
             "DESCRIBE FROM read_csv('" + secret + "')", "FROM read_text('" + node.folder() + "/secret.key')",
             "COPY (SELECT 1) TO '" + fresh + "'", "COPY (SELECT 1) TO '" + sales + "'",
             "EXPLAIN ANALYZE COPY (SELECT 1) TO '" + sales + "'", "SELECT 1; COPY (SELECT 1) TO '" + fresh + "'",
             "ATTACH '" + fresh + "' AS fresh", "EXPORT DATABASE '" + fresh + "'", "LOAD '" + secret + "'",
             "SET enable_external_access = true", "PRAGMA profiling_output = '" + fresh + "'", "FROM duckdb_settings()",
             "DELETE FROM sales"}) {
    CAPTURE(sql);
    const Outcome outcome = node.query(sql);
    check_refused(outcome, "");
    CHECK_FALSE(outcome.err.contains("swordfish"));
  }
  CHECK(count_entries(data.path()) == 2);
  CHECK(cli::read_file(sales) == "n\n1\n2\n");
  CHECK(node.csv("SELECT count(*) AS n FROM range(3), unnest([1, 2])") == "n\n6\n");
  check_answers();
}

TEST_CASE_FIXTURE(Office, "many clients at once each get their own answer") {
  std::list<Process> clients;
  for (int i = 0; i < 16; ++i) {
    clients.emplace_back(command(node.asking("SELECT sum(n) * " + std::to_string(i) + " AS n FROM sales")));
  }
  int expected = 0;
  for (auto& client : clients) {
    CHECK(client.wait().out == "n\n" + std::to_string(expected) + "\n");
    expected += 3;
  }
}

}  // namespace
}  // namespace aques::testing

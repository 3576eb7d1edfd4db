// Queries over several kinds of source, on one node and across two.
#include <csignal>

#include "facilitator/federation.hpp"
#include "protocols/activity.hpp"
#include "protocols/catalog.hpp"
#include "protocols/execute.hpp"
#include "protocols/learn.hpp"
#include "tests/cli/checks.hpp"
#include "tests/support/reference.hpp"

namespace aques::testing {
namespace {

const std::string three_way_join = R"(
  SELECT c.country, p.name, count(*) AS orders, sum(o.quantity * p.price) AS revenue, max(o.placed) AS latest
  FROM orders o JOIN customers c ON c.id = o.customer LEFT JOIN products p ON p.id = o.product
  WHERE o.placed >= DATE '2024-02-01' AND c.name <> 'customer 3'
  GROUP BY ALL ORDER BY ALL)";

/// Orders in PostgreSQL, customers in SQLite and products in a CSV file.
struct Business {
  Business() {
    reference.execute(R"(
      CREATE TABLE orders AS SELECT i AS id, (i % 53)::INTEGER AS customer, nullif(i % 13, 0) AS product,
        (i % 7 + 0.5)::DECIMAL(6, 1) AS quantity, DATE '2024-01-01' + (i % 90)::INTEGER AS placed FROM range(5000) t(i);
      CREATE TABLE customers AS SELECT i AS id, 'customer ' || i AS name,
        ['Perú', 'perú', 'Côte d''Ivoire', NULL][i % 4 + 1] AS country FROM range(50) t(i);
      CREATE TABLE products AS SELECT i AS id, 'bolt, "no. ' || i || '"' AS name, i * 3 AS price FROM range(11) t(i);
      COPY products TO ')" +
                      products + "'");
    reference.copy("orders", postgres(), database);
    reference.copy_to_sqlite("customers", customers);
  }

  TempFolder data;
  Reference reference;
  std::string database = postgres().new_database();
  std::string customers = data.path() / "crm.sqlite";
  std::string products = data.path() / "products.csv";
};

/// The office has the customers. The depot shares the orders and products, and keeps its wages to itself.
struct TwoNodes : Business {
  TwoNodes() {
    office.add_source("crm", customers);
    depot.add_source("sales", postgres().url(database), {"--share"});
    depot.add_source("catalog", products, {"--share"});
    depot.add_source("payroll", data.write("wages.csv", "earner,wage\nAna,31337\n"));
    office.start();
    depot.start();
    link(office, depot);
    office.await("sales.orders");
    office.await("catalog.products");
  }

  TestNode office{"office"};
  TestNode depot{"depot"};
};

TEST_CASE_FIXTURE(Business, "one command joins PostgreSQL, SQLite and CSV as DuckDB would") {
  const Words query{"query",
                    "--format",
                    "csv",
                    "-s",
                    "sales=" + postgres().url(database),
                    "-s",
                    "crm=" + customers,
                    "-s",
                    "catalog=" + products,
                    three_way_join};
  CHECK(reference.difference(three_way_join, output_of(query)) == "");
  CHECK(reference.difference(three_way_join, output_of(query + Words{"--no-pushdown"})) == "");
}

TEST_CASE_FIXTURE(TwoNodes, "two nodes join PostgreSQL, SQLite and CSV as DuckDB would") {
  CHECK(reference.difference(three_way_join, office.csv(three_way_join)) == "");
  const std::string plan = office.csv("EXPLAIN " + three_way_join);
  CHECK(plan.contains("depot"));
  CHECK(plan.contains("2024-02-01"));
  CHECK(output_of({"status", office.folder()}).contains(" | up\n"));
}

TEST_CASE("a query has one time zone, whatever those of its client and of a peer") {
  const TempFolder data;
  TestNode office("office");
  TestNode depot("depot");
  depot.add_source("log", data.write("log.csv", "moment\n2024-06-30 20:00:00+00\n2024-06-30 23:00:00\n"),
                   {"--share", "--option", "type.moment=TIMESTAMPTZ"});
  link(office, depot);
  office.start({}, {.environment = {"TZ=Asia/Tokyo"}});
  depot.start({}, {.environment = {"TZ=America/Lima"}});
  office.await("log");
  const Words query =
      office.asking("SELECT moment, day(moment) AS d FROM log WHERE moment > '2024-06-30 21:30' ORDER BY 1");
  const Launch client{.environment = {"TZ=Europe/Oslo"}};
  CHECK(output_of(query, client) == "moment,d\n2024-07-01 05:00:00+09,1\n2024-07-01 08:00:00+09,1\n");
  CHECK(output_of(query + Words{"--time-zone", "utc"}, client) == "moment,d\n2024-06-30 23:00:00+00,30\n");
  CHECK(run_aques(query + Words{"--time-zone", "Mars/Olympus"}).err.contains("no time zone \"Mars/Olympus\""));
}

TEST_CASE_FIXTURE(TwoNodes, "a source that is not shared is invisible to the peer") {
  CHECK(depot.csv("SELECT wage FROM wages") == "wage\n31337\n");
  const std::string tables = office.csv("SHOW TABLES");
  CHECK(tables.contains("orders"));
  CHECK_FALSE(tables.contains("wages"));
  for (const char* sql : {"FROM payroll.wages", "FROM wages", "DESCRIBE payroll.wages"}) {
    check_refused(office.query(sql), "does not exist");
  }
  CHECK_FALSE(office.query("FROM wage").err.contains("payroll"));
  check_refused(depot.query("FROM crm.customers"), "does not exist");
}

TEST_CASE_FIXTURE(TwoNodes, "a source that is not shared is invisible to a peer that addresses the agents") {
  using namespace protocols;
  Federation federation = Federation::join(office.folder());
  // The refusal, without the name that was asked for.
  const auto refusal = [&](const std::string& source) {
    const Reserve order{{{{source, "", "wages"}, "1"}}};
    const Message answer = federation.ask("task-manager@depot", snapshot_protocol, standby, order).receive().value();
    CHECK(answer.performative() == sorry);
    std::string text = answer.failure().what() + answer.failure().hint();
    for (size_t at = text.find(source); at != std::string::npos; at = text.find(source)) text.erase(at, source.size());
    return text;
  };
  CHECK(refusal("payroll") == refusal("unheard"));

  const auto is_refused = [&](const std::string& agent, std::string_view protocol, Performative verb,
                              const Content& content) {
    return federation.ask(agent + "@depot", protocol, verb, content).receive().value().performative() == sorry;
  };
  for (const std::string dap : {"dap-payroll", "dap-catalog", "dap-local"}) {
    CHECK(is_refused(dap, describe_protocol, ask_all, {}));
    CHECK(is_refused(dap, scan_protocol, stream_all, Scan{.sql = "FROM wages"}));
  }
  CHECK(is_refused("task-manager", execute_protocol, stream_all, Planned{.plans = {sql::Plan()}}));
  CHECK(is_refused("learner", learn_protocol, ask_one, std::vector<std::string>{"payroll.wages"}));
  CHECK(is_refused("registry", configure_protocol, achieve, Configure{}));
  CHECK(is_refused("registry", atlas_protocol, ask_one, {}));
  CHECK(is_refused("facilitator", activity_protocol, ask_one, {}));

  const auto ask_facilitator = [&](const std::string& sql) {
    return federation.ask("facilitator@depot", query_protocol, evaluate, Evaluate{sql}).answer().performative();
  };
  CHECK(ask_facilitator("FROM catalog.products") == reply);
  CHECK_THROWS_AS(ask_facilitator("FROM payroll.wages"), Failure);
}

TEST_CASE_FIXTURE(TwoNodes, "a peer learns of sources that come and go, and a removed peer is cut off") {
  depot.add_source("news", data.write("items.csv", "n\n1\n"), {"--share"});
  office.await("news.items");
  output_of({"source", "remove", depot.folder(), "news"});
  CHECK(office.query("FROM news.items").status == 1);

  output_of({"peer", "remove", depot.folder(), "office"});
  CHECK(office.query("FROM sales.orders").status == 1);
}

TEST_CASE_FIXTURE(TwoNodes, "a killed peer fails only the queries that need it, until it is back") {
  depot.stop(SIGKILL);
  CHECK(office.query(three_way_join).status == 1);
  CHECK(office.csv("SELECT count(*) AS n FROM customers") == "n\n50\n");
  depot.start();
  office.await("sales.orders");
  office.await("catalog.products");
  CHECK(reference.difference(three_way_join, office.csv(three_way_join)) == "");
}

}  // namespace
}  // namespace aques::testing

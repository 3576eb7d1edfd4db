// Who learns of a source, and by what name.
#include <csignal>

#include "facilitator/federation.hpp"
#include "protocols/query.hpp"
#include "tests/network/network.hpp"

namespace aques::testing {
namespace {

/// Four nodes, each linked to the next.
struct Chain {
  Chain() {
    for (TestNode* node : {&first, &second, &third, &last}) node->start();
    link(first, second);
    link(second, third);
    link(third, last);
  }

  std::string shop(const std::string& name) const {
    return sqlite_file(data, name,
                       "CREATE TABLE orders (id INTEGER, shop TEXT); CREATE TABLE wages (amount INTEGER);"
                       "INSERT INTO orders VALUES (1, '" +
                           name + "'), (2, '" + name + "'); INSERT INTO wages VALUES (31337)");
  }

  TempFolder data;
  TestNode first{"first"}, second{"second"}, third{"third"}, last{"last"};
};

bool lists(const TestNode& node, const std::string& text) { return node.csv("SHOW TABLES").contains(text); }

TEST_CASE_FIXTURE(Chain, "a source travels past a peer only if it is shared onward, and is withdrawn") {
  last.add_source("near", shop("near"), {"--share"});
  last.add_source("far", shop("far"), {"--share-onward"});
  first.await("far.orders");
  CHECK(first.csv("SELECT sum(id) AS n FROM far.orders WHERE shop = 'far'") == "n\n3\n");
  CHECK(explained(first, "SELECT sum(id) FROM far.orders")["fragments"][0]["rows"] == 1);
  CHECK(output_of({"status", first.folder()}).contains("second, third"));
  CHECK(lists(third, "near"));
  CHECK_FALSE(lists(second, "near"));
  check_refused(second.query("FROM near.orders"), "does not exist");

  Federation federation = Federation::join(second.folder());
  const protocols::Evaluate around{R"(FROM "near@last".orders)"};
  CHECK_THROWS_AS(federation.ask("facilitator@third", protocols::query_protocol, evaluate, around).answer(), Failure);

  output_of({"source", "share", last.folder(), "far"});
  CHECK(first.query("FROM far.orders").status == 1);
  CHECK(eventually([&] { return !lists(first, "far"); }));
  check_refused(first.query("FROM far.orders"), "does not exist");
  third.await("far.orders");
}

TEST_CASE_FIXTURE(Chain, "a source behind a dead node is named in the error, and comes back") {
  last.add_source("far", shop("far"), {"--share-onward"});
  first.await("far.orders");
  third.stop(SIGKILL);
  check_refused(first.query("FROM far.orders"), "third");
  CHECK(eventually(
      [&] { return first.query("FROM far.orders").err.contains(R"(node "last", which has source "far")"); }));
  CHECK_FALSE(lists(first, "far"));
  third.start();
  first.await("far.orders");
}

TEST_CASE_FIXTURE(Chain, "sharing is narrowed to chosen peers and tables") {
  second.add_source("shop", shop("shop"), {"--share-with", "third", "--share-table", "orders"});
  third.await("shop.orders");
  check_refused(third.query("FROM shop.wages"), "does not exist");
  CHECK_FALSE(third.query("FROM shop.wage").err.contains("wages"));
  CHECK_FALSE(lists(third, "wages"));
  CHECK_FALSE(lists(first, "shop"));

  const auto ask_second = [&](const TestNode& asker, const std::string& sql) {
    Federation federation = Federation::join(asker.folder());
    return federation.ask("facilitator@second", protocols::query_protocol, evaluate, protocols::Evaluate{sql})
        .receive()
        ->performative();
  };
  CHECK(ask_second(third, "FROM shop.orders") == reply);
  CHECK(ask_second(third, "FROM shop.wages") == sorry);
  CHECK(ask_second(third, "CREATE TABLE t (a INTEGER)") == sorry);
  CHECK(ask_second(first, "FROM shop.orders") == sorry);

  check_refused(run_aques({"source", "share", second.folder(), "shop", "--share-with", "thrid"}), "thrid");
  check_refused(run_aques({"source", "share", second.folder(), "shop", "--share-table", "order"}), "order");
  output_of({"source", "unshare", second.folder(), "shop"});
  CHECK(ask_second(third, "FROM shop.orders") == sorry);
}

TEST_CASE_FIXTURE(Chain, "a removed peer and an unknown key are refused") {
  last.add_source("shop", shop("shop"), {"--share"});
  third.await("shop.orders");
  output_of({"peer", "remove", last.folder(), "third"});
  CHECK(third.query("FROM shop.orders").status == 1);

  TestNode impostor("third");
  link(last, third);
  output_of({"peer", "add", impostor.folder(), output_of({"id", last.folder()})});
  impostor.start();
  third.await("shop.orders");
  check_refused(impostor.query("FROM shop.orders"), R"(peer "last" is down)");
}

TEST_CASE_FIXTURE(Chain, "sources of one name are told apart, and a peer's does not shadow a local one") {
  second.add_source("shop", shop("second"), {"--share"});
  last.add_source("shop", shop("last"), {"--share-onward"});
  first.await(R"("shop@second".orders)");
  first.await(R"("shop@last".orders)");
  const Outcome unclear = first.query("FROM shop.orders");
  check_refused(unclear, "more than one table");
  CHECK(unclear.err.contains(R"("shop@last".orders, "shop@second".orders)"));
  CHECK(
      first.csv(
          R"(SELECT a.shop, b.shop AS other FROM "shop@second".orders a JOIN "shop@last".orders b USING (id) WHERE id = 1)") ==
      "shop,other\nsecond,last\n");
  CHECK(first.csv(R"(SELECT min("shop@last".orders.shop) AS shop FROM "shop@last".orders)") == "shop\nlast\n");
  CHECK(second.csv("SELECT DISTINCT shop FROM shop.orders") == "shop\nsecond\n");

  // While one is down the other does not quietly take its name.
  last.stop(SIGTERM);
  CHECK(eventually([&] { return !lists(first, "shop@last"); }));
  check_refused(first.query("FROM shop.orders"), "more than one table");
  for (TestNode* node : {&third, &second, &first}) node->stop(SIGTERM);
  second.start();
  first.start();
  first.await(R"("shop@second".orders)");
  check_refused(first.query("FROM orders"), "more than one table");
}

TEST_CASE_FIXTURE(Chain, "a peer's source does not take the name of the node's own tables") {
  second.add_source("first", shop("theirs"), {"--share"});
  first.await(R"("first@second".orders)");
  check_refused(first.query("FROM first.orders"), "does not exist");
}

TEST_CASE_FIXTURE(Chain, "a peer's source does not shadow a local schema") {
  const Database database("CREATE SCHEMA shop; CREATE TABLE shop.orders AS SELECT 'ours' AS shop");
  first.add_source("erp", database.url());
  second.add_source("shop", shop("theirs"), {"--share"});
  first.await("shop.wages");
  CHECK(first.csv("SELECT shop FROM shop.orders") == "shop\nours\n");
}

TEST_CASE_FIXTURE(Chain, "registries are silent while nothing changes") {
  last.add_source("far", shop("far"), {"--share-onward"});
  first.await("far.orders");
  first.csv("SHOW TABLES");
  Federation federation = Federation::join(second.folder());
  std::atomic<int> messages = 0;
  const Observation observation =
      federation.observe([&](const TraceEvent& event) { messages += event.receiver.starts_with("registry"); });
  std::this_thread::sleep_for(std::chrono::seconds(3));
  CHECK(messages == 0);
  last.add_source("more", shop("more"), {"--share-onward"});
  CHECK(eventually([&] { return messages > 0; }));
}

TEST_CASE_FIXTURE(Chain, "status shows a running query, and the log has a line for it, with who asked") {
  second.add_source("big", sqlite_file(data, "big", "CREATE TABLE t (i INTEGER);" + rows_sql("t", "i", 0, 3000)),
                    {"--share"});
  first.await("big.t");
  Process stalled(command(first.asking("SELECT a.i AS unread FROM t a, range(100000000)")));
  CHECK(eventually([&] { return output_of({"status", first.folder()}).contains("AS unread"); }));
  stalled.signal(SIGKILL);
  CHECK(eventually([&] { return output_of({"status", first.folder()}).contains("no running queries"); }));
  first.query("SELECT '\x1b[2J\n' FROM nowhere");

  const std::string log = first.stop(SIGTERM).err;
  CHECK(log.contains("by administrator: 1 rows in"));
  CHECK(log.contains(R"(failed (table "nowhere" does not exist))"));
  CHECK_FALSE(log.contains('\x1b'));
  CHECK(second.stop(SIGTERM).err.contains("by peer first: 1 rows in"));
}

}  // namespace
}  // namespace aques::testing

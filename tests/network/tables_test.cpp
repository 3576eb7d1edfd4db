// A node's own tables and views, and global tables.
#include <csignal>

#include "facilitator/federation.hpp"
#include "protocols/query.hpp"
#include "tests/network/network.hpp"
#include "tests/support/database_files.hpp"

namespace aques::testing {
namespace {

struct Office {
  Office() {
    office.add_source("staff", staff);
    office.start();
  }

  TempFolder data;
  std::string staff = sqlite_file(data, "staff",
                                  "CREATE TABLE wages (name TEXT, amount INTEGER);"
                                  "INSERT INTO wages VALUES ('Ana', 31337), ('Bo', 20), ('Cy', 10)");
  TestNode office{"office"};
};

TEST_CASE_FIXTURE(Office, "a node's own tables take CREATE, INSERT and DROP, and survive a kill") {
  CHECK(office.csv("CREATE TABLE notes (id INTEGER PRIMARY KEY, text VARCHAR DEFAULT 'none', price DECIMAL(30, 10))") ==
        "CREATE TABLE\n");
  CHECK(office.csv("INSERT INTO notes VALUES (1, DEFAULT, 12345678901234567890.0123456789), ('2', 'it''s', 1e0)") ==
        "INSERT 2\n");
  CHECK(office.csv("INSERT INTO office.notes (text, id) SELECT name, amount FROM wages WHERE amount < 100") ==
        "INSERT 2\n");
  CHECK(office.csv("INSERT OR REPLACE INTO local.notes BY NAME SELECT amount AS id, 'new' AS text FROM wages WHERE "
                   "amount = 10") == "INSERT 1\n");
  CHECK(office.csv("CREATE TABLE \"Big one\" AS SELECT w.name, i, [i, i] AS pair FROM wages w, range(700000) t(i)") ==
        "CREATE TABLE 2100000\n");
  office.csv("CREATE VIEW cheap (who) AS SELECT name FROM wages JOIN notes ON id = amount");
  office.stop(SIGKILL);
  office.start();
  CHECK(office.csv("FROM notes ORDER BY id") ==
        "id,text,price\n1,none,12345678901234567890.0123456789\n2,it's,1.0000000000\n10,new,\n20,Bo,\n");
  CHECK(office.csv("SELECT sum(pair[2]) AS n FROM \"big ONE\"") == "n\n734998950000\n");
  CHECK(office.csv("FROM cheap ORDER BY who") == "who\nBo\nCy\n");

  office.csv("CREATE OR REPLACE TABLE notes AS SELECT id * 2 AS id FROM notes");
  CHECK(office.csv("FROM cheap") == "who\nBo\n");
  CHECK(office.csv("CREATE TABLE IF NOT EXISTS notes AS FROM wages") == "CREATE TABLE\n");
  office.csv("DROP TABLE notes");
  check_refused(office.query("FROM cheap"), "local.notes");
  office.csv("DROP VIEW cheap");
  office.csv("DROP VIEW IF EXISTS cheap");
  check_refused(office.query("FROM cheap"), "does not exist");
}

TEST_CASE_FIXTURE(Office, "a write that fails changes nothing, and names its cause") {
  office.csv("CREATE TABLE t (id INTEGER PRIMARY KEY)");
  office.csv("CREATE VIEW v AS FROM t");
  office.csv("CREATE VIEW w AS FROM v");
  for (const auto& [sql, cause] : std::vector<std::pair<std::string, std::string>>{
           {"INSERT INTO t SELECT 1 FROM wages", "key"},
           {"INSERT INTO t SELECT name FROM wages", "convert"},
           {"INSERT INTO t SELECT CASE WHEN i < 500000 THEN i ELSE error('late') END FROM wages, range(500001) r(i) "
            "WHERE amount = 10",
            "late"},
           {"INSERT INTO wages VALUES ('x', 1)", "only reads sources"},
           {"INSERT INTO staff.wages VALUES ('x', 1)", "only reads sources"},
           {"INSERT INTO v VALUES (1)", "v is not"},
           {"DROP TABLE staff.wages", "only reads sources"},
           {"DROP TABLE aques.format", "not allowed"},
           {"DROP TABLE v", "View"},
           {"CREATE TABLE t (a INTEGER)", "exists"},
           {"CREATE TABLE u AS FROM read_text('/etc/hostname')", "not available"},
           {"CREATE OR REPLACE VIEW v AS FROM w", "would read itself"},
           {"CREATE VIEW x AS SELECT nothing FROM t", "nothing"},
           {"CREATE TABLE u (s TEXT COLLATE nocase)", "collation"},
           {"CREATE VIEW x AS SELECT name COLLATE nocase FROM wages", "collation"},
           {"INSERT INTO t VALUES (1), ((SELECT max(amount) FROM wages))", "single row"},
           {"INSERT INTO t VALUES (1) ON CONFLICT DO UPDATE SET id = (FROM v)", "subquery"},
           {"EXPLAIN ANALYZE INSERT INTO t VALUES (1)", "EXPLAIN"},
           {"DELETE FROM t", "not allowed"}}) {
    INFO(sql);
    check_refused(office.query(sql), cause);
  }
  CHECK(office.csv("FROM w") == "id\n");
  check_refused(run_aques({"query", "CREATE TABLE t (a INTEGER)"}), "not allowed");
  check_refused(run_aques({"source", "add", office.folder(), "local", staff}), "own tables");
}

TEST_CASE_FIXTURE(Office, "a view keeps meaning the tables and columns that it was made with") {
  office.csv("CREATE VIEW pay AS WITH low AS (FROM wages WHERE amount < 100) FROM low");
  office.csv("CREATE TABLE wages AS SELECT 'other' AS name");
  run_sqlite(staff, "ALTER TABLE wages ADD COLUMN secret TEXT");
  CHECK(office.csv("WITH low AS (SELECT 1) SELECT pay.* FROM pay, low ORDER BY 1") == "name,amount\nBo,20\nCy,10\n");
  CHECK(office.csv("DESCRIBE pay").contains("amount,BIGINT"));

  office.csv("CREATE TABLE t AS SELECT 1 AS x, 2 AS z");
  office.csv("CREATE VIEW once (k) AS SELECT DISTINCT * FROM t");
  office.csv("CREATE VIEW twice AS FROM t UNION ALL SELECT 5, 6");
  office.csv("CREATE OR REPLACE TABLE t AS FROM (VALUES ('a', 1, 2), ('b', 1, 2)) v(y, x, z)");
  CHECK(office.csv("FROM once") == "k,z\n1,2\n");
  office.csv("CREATE VIEW plain AS FROM t");
  office.csv("CREATE OR REPLACE TABLE t AS SELECT 1 AS x, 2.5 AS z");
  CHECK(office.csv("SELECT x FROM plain") == "x\n1\n");
  check_refused(office.query("SELECT y FROM plain"), R"(view plain must be made again: column "y" of local.t is gone)");
  check_refused(office.query("FROM twice"), "is now DECIMAL");
}

TEST_CASE_FIXTURE(Office, "a table may have any name") {
  for (const std::string name : {"duckdb_tables", "sqlite_master", "aques_incoming", "\"Ä\"", "\"ä\""}) {
    office.csv("CREATE TABLE IF NOT EXISTS " + name + " (n BIGINT)");
    office.csv("INSERT INTO " + name + " SELECT max(amount) FROM wages");
    office.stop(SIGKILL);
    office.start();
    CHECK(office.csv("FROM local." + name) == "n\n31337\n");
  }
}

TEST_CASE_FIXTURE(Office, "a store of a newer format is refused") {
  office.csv("CREATE TABLE t (a INTEGER)");
  office.stop(SIGTERM);
  run_duckdb(office.folder() + "/tables/tables.duckdb", "UPDATE aques.format SET version = 2");
  office.start();
  check_refused(office.query("FROM local.t"), "newer version");
}

TEST_CASE_FIXTURE(Office, "a shared view shows a peer its rows, and nothing else of the tables behind it") {
  TestNode branch("branch");
  branch.start();
  link(office, branch);
  office.csv(
      "CREATE VIEW low AS SELECT name, 100 // (amount - 10) AS share, CAST(name AS INTEGER) AS bad FROM wages WHERE "
      "amount < 100");
  CHECK_FALSE(branch.csv("SHOW TABLES").contains("low"));
  output_of({"source", "share", office.folder(), "local"});
  branch.await("office.low");
  CHECK(branch.csv("SELECT name, share FROM office.low ORDER BY 1") == "name,share\nBo,10\nCy,\n");
  CHECK(branch.query("FROM wages").status == 1);

  office.csv("CREATE TABLE listed AS SELECT 'Bo' AS name");
  office.csv("CREATE VIEW known AS SELECT w.* FROM wages w JOIN listed USING (name)");
  branch.await("known");
  const std::string probe =
      "SELECT count(*) AS n FROM known WHERE name LIKE 'B%' ESCAPE (CASE amount WHEN 31337 THEN 'ab' ELSE 'z' END)";
  Federation federation = Federation::join(branch.folder());
  for (const std::string& sql : {probe, std::string("SELECT count(*) AS n FROM known WHERE amount = 31337")}) {
    const Conversation query = federation.ask("facilitator@office", protocols::query_protocol, evaluate, sql);
    Message last = query.receive().value();
    while (last.performative() != eos && last.performative() != sorry) last = query.receive().value();
    REQUIRE(last.performative() == eos);
    CHECK(last.content<protocols::Totals>().source_bytes == 0);
  }

  const Outcome failed = branch.query("SELECT bad FROM office.low");
  check_refused(failed, "may not see");
  CHECK_FALSE(failed.err.contains("Bo"));
  std::filesystem::remove(staff);
  const Outcome broken = branch.query("SELECT name FROM office.low");
  CHECK(broken.status == 1);
  CHECK_FALSE(broken.err.contains("staff"));

  office.csv("CREATE OR REPLACE VIEW low AS SELECT 7 AS n");
  CHECK(branch.csv("FROM office.low") == "n\n7\n");
}

TEST_CASE_FIXTURE(Office, "a peer's rows are not passed on by a view or a copy, unless they are shared onward") {
  TestNode branch("branch");
  TestNode shop("shop");
  branch.start();
  shop.start();
  link(office, branch);
  link(branch, shop);
  output_of({"source", "share", office.folder(), "staff"});
  output_of({"source", "share", branch.folder(), "local"});
  branch.await("wages");
  branch.csv("CREATE VIEW seen AS FROM wages");
  branch.csv("CREATE TABLE copied AS FROM wages");
  branch.csv("CREATE TABLE twice AS FROM copied");
  branch.csv("CREATE TABLE filled (name TEXT)");
  shop.await("filled");
  branch.csv("INSERT INTO filled SELECT name FROM seen");
  for (const std::string table : {"seen", "copied", "twice", "filled"})
    check_refused(shop.query("FROM " + table), "has not shared");

  output_of({"source", "share", office.folder(), "staff", "--share-onward"});
  shop.await("seen");
  branch.csv("CREATE OR REPLACE TABLE copied AS FROM staff.wages");
  CHECK(shop.csv("SELECT count(*) AS n FROM copied") == "n\n3\n");
}

/// Orders below 1000 are in the east, and the rest in the west, which has a spare copy.
struct Partitions {
  Partitions() {
    const std::string create = "CREATE TABLE orders (id INTEGER, total INTEGER);";
    east.add_source("e", sqlite_file(data, "e", create + rows_sql("orders", "i, i % 97", 0, 1000)), {"--share"});
    west.add_source("w", sqlite_file(data, "w", create + rows_sql("orders", "i, i % 97", 1000, 3000)), {"--share"});
    spare.add_source("s", sqlite_file(data, "s", create + rows_sql("orders", "i, i % 97", 1000, 3000)), {"--share"});
    for (TestNode* node : {&office, &east, &west, &spare}) node->start();
    for (const TestNode* node : {&east, &west, &spare}) link(office, *node);
    for (const char* table : {"e.orders", "w.orders", "s.orders"}) office.await(table);
    office.csv(
        "CREATE VIEW sales AS FROM e.orders WHERE id < 1000 UNION ALL FROM replicas(w.orders, s.orders) WHERE id >= "
        "1000");
  }

  TempFolder data;
  TestNode office{"office"}, east{"east"}, west{"west"}, spare{"spare"};
  const std::string count = "SELECT count(*) AS n, sum(id) AS total FROM sales";
  const std::string whole = "n,total\n3000,4498500\n";
};

TEST_CASE_FIXTURE(Partitions, "filters skip partitions, and aggregates and top-N run at each") {
  CHECK(office.csv(count) == whole);
  for (const std::string where :
       {"id = 5", "id BETWEEN 10 AND 20", "id IN (3, 900)", "id = 7 OR id = 700", "id < 2 AND total > 0"}) {
    INFO(where);
    CHECK(nodes_in(explained(office, "FROM sales WHERE " + where)) == "east");
    CHECK(office.csv("FROM sales WHERE " + where + " ORDER BY id") ==
          office.csv("FROM e.orders WHERE " + where + " ORDER BY id"));
  }
  CHECK(office.csv("SELECT id FROM sales WHERE id = 2000") == "id\n2000\n");
  CHECK(office.csv("SELECT id FROM sales WHERE id IN (3, 2000) ORDER BY 1") == "id\n3\n2000\n");
  CHECK(office.csv("SELECT count(*) AS n FROM sales WHERE id = 5 AND id = 2000") == "n\n0\n");

  for (const std::string sql :
       {"SELECT total % 3, count(*), avg(id) FROM sales GROUP BY 1", "FROM sales ORDER BY total DESC, id LIMIT 3"}) {
    INFO(sql);
    const auto plan = explained(office, sql);
    CHECK(plan["fragments"].size() == 2);
    for (const auto& fragment : plan["fragments"]) CHECK(fragment["rows"] == 3);
  }

  office.csv("CREATE VIEW hashed AS FROM e.orders WHERE id % 2 = 0 UNION ALL FROM w.orders WHERE id % 2 = 1");
  CHECK(nodes_in(explained(office, "FROM hashed WHERE id IN (1001, 7)")) == "west");
  CHECK(office.csv("SELECT id FROM hashed WHERE id IN (1001, 7)") == "id\n1001\n");
}

TEST_CASE_FIXTURE(Partitions, "a replica stands in for one that is down, and a missing partition is named") {
  west.stop(SIGKILL);
  CHECK(office.csv(count) == whole);  // It is not yet known to be dead.
  CHECK(nodes_in(explained(office, count)) == "east spare");
  west.start();
  office.await("w.orders");
  std::filesystem::remove(data.path() / "s.sqlite");
  for (int run = 0; run < 3; ++run) CHECK(office.csv(count) == whole);

  std::filesystem::remove(data.path() / "w.sqlite");
  const Outcome missing = office.query(count);
  INFO(missing.err);
  CHECK(missing.status == 1);
  CHECK(missing.err.contains("w.sqlite"));
  CHECK(missing.err.contains("s.sqlite"));

  west.stop(SIGTERM);
  spare.stop(SIGTERM);
  office.stop(SIGTERM);
  office.start();
  office.await("e.orders");
  check_refused(office.query(count), R"(table "w@west".orders cannot be read)");
  CHECK(office.csv(count + " WHERE id < 3") == "n,total\n3,3\n");
}

TEST_CASE_FIXTURE(Partitions, "replicas must be tables with the same columns") {
  office.csv("CREATE TABLE other (id BIGINT)");
  check_refused(office.query("FROM replicas(w.orders, other)"), "different columns");
  check_refused(office.query("FROM replicas(w.orders, sales)"), "is a view");
  check_refused(office.query("FROM replicas(w.orders, s.ordres)"), "does not exist");
  check_refused(office.query("FROM replicas('w.orders')"), "names of tables");
}

TEST_CASE("views that read each other across nodes fail at once") {
  TestNode one("one");
  TestNode other("other");
  for (TestNode* node : {&one, &other}) {
    output_of({"source", "share", node->folder(), "local", "--share-onward"});
    node->start();
  }
  link(one, other);
  one.csv("CREATE VIEW a AS SELECT 1 AS n");
  other.await("a");
  other.csv("CREATE VIEW b AS FROM a");
  one.await("b");
  one.csv("CREATE OR REPLACE VIEW a AS FROM b");
  CHECK(one.query("FROM a").status == 1);
}

}  // namespace
}  // namespace aques::testing

// What PostgreSQL and MySQL sources must both do.
#include <arpa/inet.h>
#include <unistd.h>

#include <format>
#include <future>

#include "tests/sources/reader.hpp"
#include "tests/support/process.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {
namespace {

struct Postgres {
  static Server& server() { return postgres(); }
  static constexpr auto scheme = "postgresql";
  static constexpr auto sleep = "SELECT count(*) FROM pg_sleep(600)";
  static constexpr auto sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
  static constexpr auto endless = "SELECT generate_series(1, 1000000000000)";
  static constexpr auto others =
      "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'aques'";
  static constexpr auto kill = "SELECT pg_terminate_backend({}, 60000)";
  static constexpr auto add_user = "CREATE USER {0} PASSWORD 'p@ss w0rd'; GRANT SELECT ON t TO {0}";
};

struct Mysql {
  static Server& server() { return mysql(); }
  static constexpr auto scheme = "mysql";
  static constexpr auto sleep = "SELECT SLEEP(600) FROM t";
  static constexpr auto sleepers = "SELECT count(*) FROM performance_schema.processlist WHERE state = 'User sleep'";
  static constexpr auto endless =
      "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 999) "
      "SELECT /*+ NO_BNL() */ a.n FROM r a, r b, r c, r d";
  static constexpr auto others =
      "SELECT id FROM performance_schema.processlist WHERE db = DATABASE() AND command = 'Sleep'";
  static constexpr auto kill = "KILL {}";
  static constexpr auto add_user = "CREATE USER {0} IDENTIFIED BY 'p@ss w0rd'; GRANT SELECT ON t TO {0}";
};

template <class Kind>
struct Database {
  Database() { run("CREATE TABLE t (id bigint); INSERT INTO t VALUES (1), (2)"); }
  std::string run(const std::string& sql) const { return Kind::server().execute(name, sql); }

  std::string name = Kind::server().new_database();
  std::string url = Kind::server().url(name);
};

const sql::ResultColumns one_number{{"n", "BIGINT"}};

TEST_CASE_TEMPLATE("a query sees one snapshot, also after a scan that fails or is cancelled", Kind, Postgres, Mysql) {
  const Database<Kind> database;
  Reader reader(database.url, {{"connections", "1"}});
  auto snapshot = reader.open("t", 4);
  CHECK(snapshot->lanes() == 1);
  database.run("INSERT INTO t VALUES (3)");
  fails_with([&] { scan(*snapshot, "SELECT nothing FROM t", one_number); }, {"source \"s\"", "nothing"});

  std::stop_source stop;
  auto sleeping = std::async([&] { scan(*snapshot, Kind::sleep, one_number, stop.get_token()); });
  REQUIRE(eventually([&] { return database.run(Kind::sleepers) == "1"; }));
  stop.request_stop();
  fails_with([&] { sleeping.get(); }, {"cancelled"});
  CHECK(database.run(Kind::sleepers) == "0");

  const auto refuse = [](const std::string&) { throw sql::Error("enough"); };
  fails_with([&] { snapshot->scan(Kind::endless, one_number, refuse, {}); }, {"enough"});

  CHECK(scan(*snapshot, "SELECT id FROM t", one_number) == "1;2");
  snapshot.reset();
  CHECK(reader.rows("t") == "1;2;3");
}

TEST_CASE_TEMPLATE("new rows keep a table's version, and a new definition does not", Kind, Postgres, Mysql) {
  const Database<Kind> database;
  Reader reader(database.url);
  const sql::Table table = reader.describe("t");
  const auto open = [&] { return reader.source->open({{table.name, table.version}}, 2, {}); };
  database.run("INSERT INTO t VALUES (3)");
  CHECK_NOTHROW(open());
  database.run("ALTER TABLE t RENAME COLUMN id TO code");
  CHECK_THROWS_AS(open(), sql::SchemaChanged);
  database.run("DROP TABLE t");
  CHECK_THROWS_AS(open(), sql::SchemaChanged);
  CHECK_THROWS_AS(reader.describe("t"), sql::SchemaChanged);
}

TEST_CASE_TEMPLATE("a source cannot be written", Kind, Postgres, Mysql) {
  const Database<Kind> database;
  Reader reader(database.url);
  const std::string insert =
      std::is_same_v<Kind, Postgres> ? "INSERT INTO t VALUES (9) RETURNING id" : "INSERT INTO t VALUES (9)";
  fails_with([&] { scan(*reader.open("t"), insert, one_number); }, {"transaction"});
}

TEST_CASE_TEMPLATE("a connection is kept, and replaced if the server has closed it", Kind, Postgres, Mysql) {
  const Database<Kind> database;
  Reader reader(database.url);
  CHECK(reader.rows("t") == "1;2");
  std::string first;
  REQUIRE(eventually([&] { return !(first = database.run(Kind::others)).empty() && !first.contains('\n'); }));
  CHECK(reader.rows("t") == "1;2");
  CHECK(eventually([&] { return database.run(Kind::others) == first; }));
  database.run(std::format(Kind::kill, first));
  CHECK(reader.rows("t") == "1;2");
}

TEST_CASE_TEMPLATE("a query waits for a connection, and can be cancelled there", Kind, Postgres, Mysql) {
  const Database<Kind> database;
  Reader reader(database.url, {{"connections", "1"}});
  auto snapshot = reader.open("t");
  std::stop_source stop;
  auto cancelled = std::async([&] { reader.source->list(stop.get_token()); });
  auto waiting = std::async([&] { return reader.rows("t"); });
  CHECK(waiting.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout);
  stop.request_stop();
  fails_with([&] { cancelled.get(); }, {"cancelled"});
  snapshot.reset();
  CHECK(waiting.get() == "1;2");
}

TEST_CASE_TEMPLATE("a query does not wait for a connection without end", Kind, Postgres, Mysql) {
  const Database<Kind> database;
  Reader reader(database.url, {{"connections", "1"}, {"wait_timeout", "1"}});
  auto snapshot = reader.open("t");
  fails_with([&] { reader.rows("t"); }, {"all of its connections", "1 s", "wait_timeout"});
  snapshot.reset();
  CHECK(reader.rows("t") == "1;2");
}

TEST_CASE_TEMPLATE("a password comes from the URL, the environment or a file, and is never shown", Kind, Postgres,
                   Mysql) {
  const Database<Kind> database;
  database.run(std::format(Kind::add_user, database.name));
  const auto url = [&](const std::string& password) {
    return std::format("{}://{}{}{}", Kind::scheme, database.name, password,
                       database.url.substr(database.url.find('@')));
  };
  CHECK(Reader(url(":p%40ss%20w0rd")).rows("t") == "1;2");
  CHECK_FALSE(Reader(url(":p%40ss%20w0rd")).source->location().contains("w0rd"));
  setenv("AQUES_TEST_PASSWORD", "p@ss w0rd", 1);
  CHECK(Reader(url(""), {{"password_env", "AQUES_TEST_PASSWORD"}}).rows("t") == "1;2");
  const TempFolder folder;
  CHECK(Reader(url(""), {{"password_file", folder.write("secret", "p@ss w0rd\r\n")}}).rows("t") == "1;2");

  CHECK_FALSE(fails_with([&] { Reader(url(":n0t-it")).tables(); }, {"source \"s\"", "password"}).contains("n0t-it"));
  const auto unescaped = [] { Reader(std::string(Kind::scheme) + "://me:p@ssw0rd@localhost/db"); };
  CHECK_FALSE(fails_with(unescaped, {"malformed", "%40"}).contains("ssw0rd"));
  fails_with([&] { Reader(url(""), {{"password_env", "AQUES_UNSET"}}).tables(); }, {"AQUES_UNSET"});
  fails_with([&] { Reader(url(""), {{"pasword", "x"}}); }, {"unknown option", "pasword", "password_env"});
  fails_with([&] { Reader(url(""), {{"connections", "0"}}); }, {"connections", "at least 1"});
}

TEST_CASE_TEMPLATE("a server that refuses or never answers is named", Kind, Postgres, Mysql) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(listener, reinterpret_cast<sockaddr*>(&address), size) == 0);
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  const std::string place = std::format("127.0.0.1:{}/db", ntohs(address.sin_port));
  Reader reader(std::format("{}://me@{}", Kind::scheme, place), {{"connect_timeout", "1"}});
  fails_with([&] { reader.tables(); }, {"cannot connect", place});
  listen(listener, 1);
  fails_with([&] { reader.tables(); }, {"no answer", place});
  close(listener);
}

}  // namespace
}  // namespace aques::testing

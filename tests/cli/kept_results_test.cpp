// Whose kept results are, where they may be, and what becomes of them after restarts, time and full disks.
#include <csignal>
#include <fstream>

#include "cli/read_file.hpp"
#include "protocols/keep.hpp"
#include "tests/cli/keeping.hpp"

namespace aques::testing {
namespace {

namespace fs = std::filesystem;
using State = Client::State;

fs::path file_of(const TestNode& node, const std::string& id) { return node.folder() + "/results/" + id + ".result"; }

std::string finished(const TestNode& node, const std::string& sql, const Words& more = {}) {
  const std::string id = detach(node, sql, more);
  REQUIRE(Client(node).comes_to(State::finished, id));
  return id;
}

TEST_CASE("a finished result survives a restart, and one that had failed or was unfinished says so") {
  for (const int how : {SIGKILL, SIGTERM}) {
    CAPTURE(how);
    TestNode node("office");
    node.start();
    const std::string whole = finished(node, numbers_sql(20'000));
    const std::string failed = detach(node, "SELECT if(i < 500000, i, error('bad row')) FROM range(600000) t(i)");
    REQUIRE(Client(node).comes_to(State::failed, failed));
    std::string unfinished;
    {
      const Client client(node);
      unfinished = agents::keep_query(client.gui, {.query = {.sql = endless_sql}, .idle_seconds = 3600}, {});
      REQUIRE(eventually([&] { return client.describe(unfinished).rows > 0; }));
    }
    node.stop(how);
    node.start();

    CHECK(same(fetch(node, whole).out, numbers_csv(0, 20'000)));
    CHECK(same(fetch(node, whole, {"--from", "12345"}).out, numbers_csv(12'345, 20'000)));
    check_refused_in_one_line(fetch(node, failed), "bad row");
    check_refused_in_one_line(fetch(node, unfinished), "stopped");
    CHECK(output_of({"result", "list", node.folder()}).contains(unfinished + " | failed "));
    for (const auto& entry : fs::directory_iterator(node.folder() + "/results")) {
      CHECK(entry.status().permissions() == (fs::perms::owner_read | fs::perms::owner_write));
      CHECK((entry.file_size() < 1000) == (entry.path().stem() != whole));
    }
  }
}

TEST_CASE("a damaged file, or one of another version, never passes for a result and harms no other") {
  TestNode node("office");
  node.start();
  std::array<std::string, 4> ids;
  for (auto& id : ids) id = finished(node, numbers_sql(5000));
  node.stop(SIGTERM);
  fs::resize_file(file_of(node, ids[0]), 100'000);
  fs::resize_file(file_of(node, ids[1]), 0);
  std::string newer = cli::read_file(file_of(node, ids[2]));
  std::ofstream(file_of(node, ids[2])) << newer.replace(newer.find("\"version\":1"), 11, "\"version\":2");
  node.start();

  check_refused_in_one_line(fetch(node, ids[0]), "damaged");
  check_refused_in_one_line(fetch(node, ids[1]), "there is no result");
  check_refused_in_one_line(fetch(node, ids[2]), "there is no result");
  CHECK(fs::exists(file_of(node, ids[2])));
  CHECK(same(fetch(node, ids[3]).out, numbers_csv(0, 5000)));
}

TEST_CASE("an abandoned query stops at the lifetime, and results go at theirs") {
  TestNode node("office");
  node.edit("\"result_lifetime_seconds\": 86400", "\"result_lifetime_seconds\": 2");
  node.start();
  const Client client(node);
  agents::keep_query(client.gui, {.query = {.sql = "SELECT 1"}}, {});
  const std::string slow = agents::keep_query(client.gui, {.query = {.sql = slow_sql}}, {});
  CHECK_THROWS_WITH(client.csv({.id = slow}), "the query ran past the 2 s that a result is kept");
  CHECK(eventually([&] { return agents::list_results(client.gui).empty(); }));
  CHECK(count_entries(node.folder() + "/results") == 0);
}

/// An endless query fails for `cause`, and what it took is free again.
void check_running_out_of_room(const TestNode& node, const std::string& cause) {
  const std::string before = finished(node, numbers_sql(20'000));
  const std::string endless = detach(node, endless_sql);
  REQUIRE(Client(node).comes_to(State::failed, endless));
  check_refused_in_one_line(fetch(node, endless), cause);
  CHECK(same(fetch(node, before).out, numbers_csv(0, 20'000)));
  CHECK(same(fetch(node, detach(node, numbers_sql(20'000))).out, numbers_csv(0, 20'000)));

  CHECK(fetch(node, detach(node, numbers_sql(20'000))).err.contains(cause));
  output_of({"result", "cancel", node.folder(), before});
  CHECK(same(fetch(node, detach(node, numbers_sql(20'000))).out, numbers_csv(0, 20'000)));
}

TEST_CASE("a query that fills the quota fails, and loses nothing else") {
  TestNode node("office");
  node.edit("\"result_quota_mb\": 10240", "\"result_quota_mb\": 5");
  node.start();
  check_running_out_of_room(node, "quota of 5 MB");
  node.stop(SIGKILL);
  node.start();
  CHECK(fetch(node, detach(node, numbers_sql(20'000))).err.contains("quota"));
}

TEST_CASE("a query that fills the disk fails, and loses nothing else") {
  const TestNode node("office");
  const std::string results = node.folder() + "/results";
  fs::create_directory(results);
  Process serving(Words{"/usr/bin/env", "unshare", "--map-root-user", "--mount", "sh", "-c",
                        R"(mount -t tmpfs -o size=5m small "$0" && exec "$@")", results} +
                  command({"serve", node.folder()}));
  const Outcome& printed = serving.read_until([](const Outcome& so_far) { return so_far.out.contains('\n'); });
  REQUIRE_MESSAGE(printed.out.starts_with("ready"), printed.err);
  check_running_out_of_room(node, "disk is full");
  serving.signal(SIGTERM);
  CHECK(serving.wait().status == 0);
}

TEST_CASE("a result exists only for its owner, and only while the owner has the rights that made it") {
  TestNode node("office");
  const TempFolder data;
  node.add_source("wages", data.write("wages.csv", "wage\n31337\n"));
  node.add_source("other", data.write("other.csv", "n\n1\n"));
  const auto set_user = [&](const std::string& name, const Words& grants) {
    output_of(Words{"user", "add", node.folder(), name} + grants, {.input = "a long password\n"});
  };
  set_user("ana", {"--grant", "wages"});
  set_user("bob", {"--grant", "other"});
  node.start();
  const Principal ana = Principal::user("ana");
  const Principal bob = Principal::user("bob");
  const protocols::Keep order{.query = {.sql = "FROM wages.wages"}};
  const std::string id = agents::keep_query(Client(node).gui, order, {}, ana);
  CHECK(Client(node).csv({.id = id}, ana) == "wage\n31337\n");
  node.stop(SIGKILL);
  node.start();

  const Client client(node);
  CHECK_THROWS(agents::keep_query(client.gui, order, {}, bob));
  const std::string missing = "there is no result \"" + id + "\"";
  for (const Principal& other : {bob, Principal::administrator(), Principal::text_port()}) {
    CHECK(agents::list_results(client.gui, other).empty());
    CHECK_THROWS_WITH(client.csv({.id = id}, other), missing.c_str());
    CHECK_THROWS_WITH(agents::describe_result(client.gui, id, other), missing.c_str());
    CHECK_THROWS_WITH(agents::stop_result(client.gui, id, other), missing.c_str());
    CHECK_THROWS_WITH(agents::remove_result(client.gui, id, other), missing.c_str());
  }
  set_user("ana", {"--grant", "wages", "--grant", "other"});
  CHECK(client.csv({.id = id}, ana) == "wage\n31337\n");
  set_user("ana", {"--grant", "other"});
  CHECK_THROWS_WITH(client.csv({.id = id}, ana), missing.c_str());

  agents::keep_query(client.gui, {.query = {.sql = "FROM other.other"}}, {}, bob);
  output_of({"user", "remove", node.folder(), "bob"});
  CHECK(count_entries(node.folder() + "/results") == 0);
}

/// The office has a shared and a private source. The vault is a peer, which keeps nothing until it is told to.
struct OfficeAndVault {
  OfficeAndVault() {
    office.add_source("sales", data.write("sales.csv", "total\n7\n"), {"--share"});
    office.add_source("wages", data.write("wages.csv", "wage\n31337\n"));
    office.start();
    vault.start();
    link(office, vault);
    vault.await("sales.sales");
  }
  void allow(const TestNode& peer) const {
    output_of({"peer", "add", vault.folder(), output_of({"id", peer.folder()}), "--keep-results"});
    REQUIRE(eventually([&] { return run_aques(Words{"result", "list", peer.folder()} + at_vault).status == 0; }));
  }
  Outcome try_detach(const std::string& sql) const {
    return run_aques(Words{"query", "--node", office.folder(), "--detach", sql} + at_vault);
  }

  TempFolder data;
  TestNode office{"office"};
  TestNode vault{"vault"};
  Words at_vault{"--keeper", "vault"};
};

TEST_CASE_FIXTURE(OfficeAndVault, "a peer keeps a result only if it allows that, and may see the query's tables") {
  check_refused_in_one_line(try_detach("FROM sales.sales"), "does not keep results for \"office\"");
  allow(office);
  check_refused(try_detach("FROM sales.sales, wages.wages"), "wages");
  check_refused(run_aques({"query", "--node", office.folder(), "--keeper", "nobody", "SELECT 1"}), "nobody");
  CHECK(!fs::exists(vault.folder() + "/results"));

  CHECK(output_of(office.asking("FROM sales.sales") + at_vault) == "total\n7\n");
  const std::string id = finished(office, numbers_sql(50'000), at_vault);
  CHECK(id.ends_with("@vault"));
  CHECK(!fs::exists(office.folder() + "/results"));
  CHECK(output_of(Words{"result", "list", office.folder()} + at_vault).contains(id + " | finished | 50000"));

  vault.stop(SIGKILL);
  vault.start();
  REQUIRE(eventually([&] { return fetch(office, id, {"--from", "50000"}).status == 0; }));
  CHECK(same(fetch(office, id, {"--from", "777", "--profile", "network"}).out, numbers_csv(777, 50'000)));
  output_of({"result", "cancel", office.folder(), id});
  CHECK(count_entries(vault.folder() + "/results") == 0);
}

TEST_CASE_FIXTURE(OfficeAndVault, "what a peer keeps is its client's alone") {
  allow(office);
  const std::string id = finished(office, "FROM sales.sales", at_vault);
  check_refused_in_one_line(fetch(vault, id.substr(0, id.find('@'))), "there is no result");

  TestNode other("other");
  other.start();
  link(other, vault);
  allow(other);
  check_refused_in_one_line(fetch(other, id), "there is no result");

  Client client(office);
  CHECK_THROWS_WITH(client.csv({.id = id}, Principal::user("ana")), doctest::Contains("administrator"));
  const auto order = [&](std::string_view protocol, const Content& content) {
    client.federation.ask("keeper@vault", protocol, achieve, content).wait();
  };
  CHECK_THROWS_WITH(order(protocols::keeper_settings_protocol, protocols::KeeperSettings{}),
                    doctest::Contains("only the node itself"));
  CHECK_THROWS_WITH(order(protocols::keep_protocol, protocols::Keep{.query = {.sql = "SELECT 1"}}),
                    doctest::Contains("its own node's clients"));
  CHECK(fetch(office, id).out == "total\n7\n");

  output_of({"peer", "remove", vault.folder(), "office"});
  CHECK(count_entries(vault.folder() + "/results") == 0);
}

TEST_CASE_FIXTURE(OfficeAndVault, "a result at a peer fails, and says why, if its query's node dies") {
  allow(office);
  const std::string id = detach(office, slow_sql, at_vault);
  office.stop(SIGKILL);
  office.start();
  CHECK(eventually([&] { return fetch(office, id).err.contains("lost its link to \"office\""); }));
}

}  // namespace
}  // namespace aques::testing

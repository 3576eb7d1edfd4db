// Keys and addresses, as an operator changes them.
#include <csignal>

#include "tests/cli/checks.hpp"

namespace aques::testing {
namespace {

/// The depot shares one table with the office.
struct Pair {
  Pair() { depot.add_source("stock", data.write("bolts.csv", "size\n8\n"), {"--share"}); }

  void start() {
    office.start();
    depot.start();
    link(office, depot);
    office.await("stock.bolts");
  }
  static std::string id_of(const TestNode& node) { return output_of({"id", node.folder()}); }

  TempFolder data;
  TestNode office{"office"};
  TestNode depot{"depot"};
};

}  // namespace

TEST_CASE_FIXTURE(Pair, "a node that only dials out serves its sources") {
  depot.edit(R"("listen": "127.0.0.1")", R"("listen": "none")");
  CHECK(id_of(depot).starts_with("depot/"));
  start();
  CHECK(office.csv("FROM stock.bolts") == "size\n8\n");
  CHECK(output_of({"status", depot.folder()}).contains("dials its peers"));
  output_of({"peer", "remove", office.folder(), id_of(depot)});
  CHECK(office.query("FROM stock.bolts").status == 1);
}

TEST_CASE_FIXTURE(Pair, "a running node's key is replaced, and a peer takes the new one only when told to") {
  start();
  const std::string old_id = id_of(depot);
  const std::string new_id = output_of({"key", "replace", depot.folder()});
  CHECK(new_id != old_id);
  CHECK(new_id == id_of(depot));
  CHECK(office.query("FROM stock.bolts").status == 1);
  check_refused(run_aques({"peer", "add", office.folder(), new_id}), "with another key");
  output_of({"peer", "add", office.folder(), new_id, "--replace-key"});
  office.await("stock.bolts");
  CHECK_FALSE(output_of({"peer", "list", office.folder()}).contains(old_id.substr(old_id.find('/') + 1, 64)));
  depot.stop(SIGTERM);
  depot.start();
  office.await("stock.bolts");
}

TEST_CASE_FIXTURE(Pair, "wrong settings of links are named") {
  check_refused(run_aques({"peer", "add", office.folder(), id_of(depot), "--replace-key"}), "there is no peer");
  office.edit(R"("compression": "auto")", R"("compression": "zip")");
  check_refused(run_aques({"serve", office.folder()}), R"("compression" must be auto, always or never)");
}

}  // namespace aques::testing

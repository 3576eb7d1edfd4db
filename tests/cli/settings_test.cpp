// A node's folder, and the commands that edit it.
#include <list>

#include "cli/read_file.hpp"
#include "tests/cli/checks.hpp"

namespace aques::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a node's folder is private, and its secret key is kept apart") {
  const TestNode node("office");
  CHECK(fs::status(node.folder()).permissions() == fs::perms::owner_all);
  for (const char* name : {"/aques.json", "/secret.key"}) {
    CHECK(fs::status(node.folder() + name).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
  const std::string secret = cli::read_file(node.folder() + "/secret.key").substr(0, 64);
  const std::string id = output_of({"id", node.folder()});
  CHECK(id.starts_with("office@127.0.0.1:" + std::to_string(node.port() + 2) + "/"));
  CHECK_FALSE((id + cli::read_file(node.folder() + "/aques.json")).contains(secret));

  check_refused_in_one_line(run_aques({"init", node.folder(), "--name", "other"}), "already a node");
  CHECK(output_of({"id", node.folder()}) == id);
}

TEST_CASE("init does not close a folder that others use") {
  const TempFolder parent;
  const fs::path shared = parent.write("shared/notes.txt", "ours").parent_path();
  fs::permissions(shared, fs::perms::all);
  check_refused_in_one_line(run_aques({"init", shared, "--name", "office"}), "other files");
  CHECK(fs::status(shared).permissions() == fs::perms::all);
}

TEST_CASE("the id holds the advertised address") {
  const TempFolder folder;
  output_of({"init", folder.path(), "--name", "depot", "--listen", "0.0.0.0", "--advertise", "depot.example:9000"});
  CHECK(output_of({"id", folder.path()}).starts_with("depot@depot.example:9000/"));
}

TEST_CASE("a bad setting is named in one line") {
  const std::vector<std::array<std::string, 3>> edits{
      {R"("max_queries")", R"("max_querys")", R"(unknown setting "max_querys")"},
      {R"("max_queries": 64)", R"("max_queries": "many")", R"("max_queries" must be a whole number)"},
      {R"("max_queries": 64)", R"("max_queries": 0)", R"("max_queries" must be at least 1)"},
      {R"("port": )", R"("port": 99)", R"("port" must be)"},
      {R"("version": 1)", R"("version": 2, "novelty": 1)", "needs a newer aques"},
      {R"("sources": [])", R"("sources": [{"name": "a", "url": "a.csv", "share": true}])", "sources[0].share"},
      {R"("peers": [])", R"("peers": [{"name": "a", "public_key": "short"}])", R"("public_key" of peer "a")"},
      {R"("name": "office",)", R"("name": "swordfish)", "line 3 is not valid JSON"}};
  for (const auto& [text, replacement, cause] : edits) {
    const TestNode node("office");
    node.edit(text, replacement);
    const Outcome outcome = run_aques({"serve", node.folder()});
    check_refused_in_one_line(outcome, cause);
    CHECK(outcome.err.contains("aques.json"));
    CHECK_FALSE(outcome.err.contains("swordfish"));
  }
  check_refused_in_one_line(run_aques({"serve", "no-such-folder"}), "no-such-folder is not a node");
}

TEST_CASE("sources are added by absolute path, listed and removed") {
  const TestNode node("office");
  const TempFolder data;
  const std::string file = data.write("sales.csv", "n\n1\n");
  CHECK(output_of({"source", "add", node.folder(), "sales", "sales.csv"}, {data.path()}).contains("1 table"));
  CHECK(output_of({"source", "list", node.folder()}).contains("sales  | no     | " + file));

  check_refused_in_one_line(run_aques({"source", "add", node.folder(), "Sales", file}), "already a source");
  check_refused_in_one_line(run_aques({"source", "add", node.folder(), "lost", "absent.csv"}), "absent.csv");
  check_refused_in_one_line(run_aques({"source", "add", node.folder(), "lost", file, "--option", "colour=red"}),
                            "colour");
  check_refused_in_one_line(run_aques({"source", "remove", node.folder(), "lost"}), "no source \"lost\"");

  output_of({"source", "remove", node.folder(), "sales"});
  CHECK_FALSE(output_of({"source", "list", node.folder()}).contains("sales"));
}

TEST_CASE("edits at the same time all land") {
  const TestNode node("office");
  constexpr int count = 12;
  std::list<Process> edits;
  for (int i = 0; i < count; ++i) {
    edits.emplace_back(command({"source", "add", node.folder(), "s" + std::to_string(i), "later.csv", "--no-check"}));
  }
  for (auto& edit : edits) CHECK(edit.wait().status == 0);
  CHECK(std::ranges::count(output_of({"source", "list", node.folder()}), '\n') == 2 + count);
}

TEST_CASE("peers are added, listed and removed") {
  const TestNode office("office");
  const TestNode depot("depot");
  const TestNode namesake("depot");
  link(office, depot);
  link(office, depot);
  CHECK(std::ranges::count(output_of({"peer", "list", office.folder()}), '\n') == 3);

  const Words add{"peer", "add", office.folder()};
  check_refused_in_one_line(run_aques(add + Words{output_of({"id", office.folder()})}), "own id");
  check_refused_in_one_line(run_aques(add + Words{output_of({"id", namesake.folder()})}), "already a node named");

  output_of({"peer", "remove", office.folder(), "depot"});
  CHECK_FALSE(output_of({"peer", "list", office.folder()}).contains("depot"));
}

}  // namespace
}  // namespace aques::testing

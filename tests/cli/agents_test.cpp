// Agents of the user's own, at a served node.
#include <csignal>

#include "tests/cli/checks.hpp"
#include "tests/runtime/text_client.hpp"

namespace aques::testing {
namespace {

std::string example(const std::string& name) {
  return std::filesystem::path(command({}).front()).parent_path() / "examples/agents" / name;
}

struct Shop {
  Shop() {
    node.add_source("open", data.write("items.csv", "n\n1\n2\n"), {"--text-port"});
    node.add_source("closed", data.write("wages.csv", "n\n3\n"));
  }
  Outcome send(const std::string& message) const { return run_aques({"send", node.folder(), message}); }

  TempFolder data;
  TestNode node{"shop"};
};

TEST_CASE("protocols prints the tables") {
  CHECK(output_of({"protocols", "query"}).contains("streaming   tell from child"));
  CHECK(output_of({"protocols", "query", "--mermaid"}).contains("[*] --> parsing: evaluate"));
  CHECK(output_of({"protocols"}).contains("facilitator: matchmaking"));
  check_refused(run_aques({"protocols", "nothing"}), "nothing", 2);
}

TEST_CASE_FIXTURE(Shop, "a node starts its agent programs, which send and trace can reach") {
  node.edit(R"("agents": [])", R"("agents": [{"name": "twice", "command": [")" + example("doubler") + R"("]}])");
  node.start();
  const std::string question = "(ask-one :receiver twice :content 21 :reply-with q1)";
  REQUIRE(eventually([&] { return send(question).status == 0; }));

  Process trace(command({"trace", node.folder(), "--agent", "twice"}));
  trace.read_until([](const Outcome& so_far) { return so_far.err.contains('\n'); });
  CHECK(send(question).out.ends_with(":language json :content \"42\" :in-reply-to q1)\n"));
  node.csv("SELECT 1");
  trace.signal(SIGTERM);
  const Outcome traced = trace.wait();
  CHECK(traced.status == 0);
  CHECK_FALSE(traced.out.contains("evaluate"));
  CHECK(traced.out.contains("(tell :sender twice :receiver client-"));

  check_refused(send("(ask-one :receiver nobody)"), "there is no agent \"nobody\"");
  check_refused(send("(ask-one :content \"open)"), "line 1, column 19", 2);
}

TEST_CASE_FIXTURE(Shop, "an agent sends SQL to the facilitator") {
  node.start();
  const auto report = [&](const std::string& sql) {
    return Process({example("sql-reporter"), node.folder(), sql}).wait();
  };
  CHECK(report("SELECT n FROM items ORDER BY n").out == "{\"n\":1}\n{\"n\":2}\n");
  CHECK(std::ranges::count(report("FROM range(300000)").out, '\n') == 300'000);
  check_refused(report("FROM nothing"), "nothing");
  CHECK(send("(evaluate :language sql :content \"FROM range(300000)\")").out.contains("299999"));
}

TEST_CASE_FIXTURE(Shop, "the text port reaches only the sources that are granted to it") {
  node.start({"--kqml"});
  test::TextClient client(node.port() + 3);
  const auto ask = [&](const std::string& sql) {
    client.say("(evaluate :receiver facilitator :language sql :content \"" + sql + "\")");
    std::string all;
    for (std::string line; !line.starts_with("(eos") && !line.starts_with("(sorry"); all += line) line = client.hear();
    return all;
  };
  CHECK(ask("SELECT sum(n) + 40 AS total FROM items").contains("43"));
  CHECK(ask("FROM range(300000)").contains("299999"));
  CHECK(ask("FROM closed.wages").contains("does not exist"));
  for (const std::string agent : {"dap-closed", "dap-open", "task-manager", "admin"}) {
    client.say("(stream-all :receiver " + agent + ")");
    CHECK(client.hear().contains("there is no agent"));
  }
  client.say("(register :name dap-later)");
  CHECK(client.hear().starts_with("(error"));
}

}  // namespace
}  // namespace aques::testing

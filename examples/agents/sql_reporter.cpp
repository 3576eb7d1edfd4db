// An agent that sends SQL to the facilitator of a running node, and prints each row as JSON.

#include <aques/agent.hpp>
#include <iostream>

using namespace aques;

struct Reporter {
  static void ask(Dialog& dialog, const Message&, std::string& sql) {
    dialog.ask(facilitator_name, "query", evaluate, bytes(sql, "sql"));
  }
  static void print(Dialog& dialog, const Message& rows) {
    for (const auto& row : rows.json()) std::cout << row.dump() << '\n';
    dialog.send(dialog.child(), credit);
  }

  static constexpr State reading{"reading"};
  // clang-format off
  static constexpr auto reporting = protocol<Reporter, std::string>("report", {
      // state  message               action            new state
      {start,   on_begin,             &Reporter::ask,   reading},
      {reading, from_child(tell),     &Reporter::print, stay},
      {reading, from_child(eos),      no_action,        finish},
      {reading, from_child(anything), no_action,        stay},  // The columns, and progress.
  });
  // clang-format on
};

int main(int argc, char** argv) try {
  if (argc != 3) throw Failure("usage: sql-reporter DIR SQL");
  Federation node = Federation::join(argv[1]);
  node.add("reporter", std::make_shared<Reporter>(), {.numbered = true}).issue(Reporter::reporting, argv[2]).wait();
} catch (const Failure& failure) {
  std::cerr << "error: " << failure.what() << '\n';
  return 1;
}

#include <format>
#include <iostream>

#include "agents/coordinator/coordinator.hpp"
#include "agents/dap/dap.hpp"
#include "agents/dynamic_optimizer/dynamic_optimizer.hpp"
#include "agents/gui/gui.hpp"
#include "agents/keeper/keeper.hpp"
#include "agents/learner/learner.hpp"
#include "agents/optimizer/optimizer.hpp"
#include "agents/parser/parser.hpp"
#include "agents/registry/registry.hpp"
#include "agents/task_manager/task_manager.hpp"
#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"
#include "facilitator/federation.hpp"
#include "ncc/text_agent.hpp"

namespace aques::cli {
namespace {

struct Arguments {
  std::string name;
  bool mermaid = false;
};

void print_protocols(const Arguments& arguments) {
  bool found = false;
  const auto print = [&](std::string_view agent, std::span<const Protocol> tables) {
    for (const Protocol& table : tables) {
      if (!arguments.name.empty() && !same_word(arguments.name, agent) && !same_word(arguments.name, table.name))
        continue;
      if (std::exchange(found, true)) std::cout << '\n';
      const std::string title = std::format("{}: {}", agent, table.name);
      std::cout << (arguments.mermaid ? std::format("## {}\n\n```mermaid\n{}```\n", title, to_mermaid(table))
                                      : std::format("{}\n{}", title, to_text(table)));
    }
  };
  print("gui", agents::gui_tables());
  print(facilitator_name, agents::coordinator_tables());
  print("parser", agents::parser_tables());
  print("optimizer", agents::optimizer_tables());
  print("task-manager", agents::task_manager_tables());
  print("dap", agents::dap_tables());
  print("dynamic-optimizer", agents::dynamic_optimizer_tables());
  print("learner", agents::learner_tables());
  print("registry", agents::registry_tables());
  print("keeper", agents::keeper_tables());
  print("admin", admin_tables());
  print(facilitator_name, facilitator_protocols());
  print("text-client", TextAgent::tables());
  if (!found) throw WrongCall("there is no agent or protocol \"" + arguments.name + "\"", "see `aques protocols`");
}

}  // namespace

void add_protocols_command(CLI::App& program) {
  const auto [app, arguments] = add_command(program, "protocols", "Print the agents' protocol tables",
                                            "  aques protocols query\n"
                                            "  aques protocols --mermaid > protocols.md",
                                            print_protocols);
  app.add_option("NAME", arguments.name, "Only this agent's tables, or this protocol's")->type_name("");
  app.add_flag("--mermaid", arguments.mermaid, "As Markdown with a Mermaid state diagram for each");
}

}  // namespace aques::cli

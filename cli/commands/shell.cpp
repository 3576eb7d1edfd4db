#include "cli/shell/shell.hpp"

#include "agents/gui/gui.hpp"
#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"
#include "cli/node.hpp"
#include "cli/source_arguments.hpp"

namespace aques::cli {
namespace {

struct Arguments {
  std::vector<std::string> sources;
  std::vector<std::string> options;
  std::string node;
  std::string time_zone;
};

void shell(const Arguments& arguments) {
  if (!arguments.node.empty() && !arguments.sources.empty()) {
    throw WrongCall("-s cannot be used with --node, which has its own sources", "add one with `aques source add`");
  }
  ShellSignals signals;
  const auto run = [&](const AgentHandle& gui, const std::string& name) {
    if (!run_shell(gui, signals, name, arguments.time_zone)) throw CLI::RuntimeError(status_failed);
  };
  if (arguments.node.empty()) {
    Node node({.sources = parse_sources(arguments.sources, arguments.options)});
    return run(agents::add_gui(node.federation()), "aques");
  }
  Federation federation = join_node(arguments.node);
  run(agents::add_gui(federation, true), read_settings(arguments.node).name);
}

}  // namespace

void add_shell_command(CLI::App& program) {
  const auto [app, arguments] = add_command(program, "shell", "Type queries, with history, completion and paging",
                                            "  aques shell -s sales=sales.csv -s crm=postgresql://me@db/crm\n"
                                            "  aques shell --node ~/office\n"
                                            "  aques shell --node ~/office < script.sql",
                                            shell);
  app.add_option("--node", arguments.node, "Ask the node that is running in this folder")->type_name("DIR");
  app.add_option("-s,--source", arguments.sources, "A database URL, or the path of a database, file, glob or folder")
      ->type_name("NAME=URL")
      ->allow_extra_args(false);
  app.add_option("--option", arguments.options, "An option of a source given with -s")
      ->type_name("NAME.KEY=VALUE")
      ->allow_extra_args(false);
  app.add_option("--time-zone", arguments.time_zone, "Compute and show times in this zone, and not the node's")
      ->type_name("ZONE");
}

}  // namespace aques::cli

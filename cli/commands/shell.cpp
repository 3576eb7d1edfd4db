#include "cli/shell/shell.hpp"

#include "agents/gui/gui.hpp"
#include "cli/admin.hpp"
#include "cli/commands/site_options.hpp"
#include "cli/errors.hpp"
#include "cli/node.hpp"
#include "cli/source_arguments.hpp"

namespace aques::cli {
namespace {

void shell(const SiteArguments& arguments) {
  check_site(arguments);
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
  add_site_options(app, arguments);
}

}  // namespace aques::cli

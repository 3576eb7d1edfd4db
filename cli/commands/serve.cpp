#include <format>
#include <iostream>
#include <optional>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/log.hpp"
#include "cli/node.hpp"

namespace aques::cli {
namespace {

/// How long a node that is told to stop waits for its sources to hear of it.
constexpr std::chrono::seconds stop_grace{10};

void serve(const NodeArguments& arguments) {
  start_log(true);
  const Interrupt interrupt(stop_grace);
  // An edit either comes before the node reads its settings, or finds the admin agent there to tell.
  std::optional<SettingsLock> lock(arguments.folder);
  const Settings settings = read_settings(arguments.folder);
  Node node(settings);
  const RunningAdmin admin(node, settings.folder);
  lock.reset();
  std::cout << std::format("ready: node \"{}\" accepts peers at {}\n", settings.name, settings.identity().address)
            << std::flush;
  interrupt.wait();
}

}  // namespace

void add_serve_command(CLI::App& program) {
  add_node_command(program, "serve", "Run a node until Ctrl-C or SIGTERM",
                   "  aques serve ~/office &\n"
                   "  aques query --node ~/office \"SHOW TABLES\"",
                   serve);
}

}  // namespace aques::cli

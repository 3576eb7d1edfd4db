#include <sys/resource.h>

#include <algorithm>
#include <format>
#include <iostream>
#include <optional>

#include "agents/gui/gui.hpp"
#include "agents/gui/http/console.hpp"
#include "agents/gui/wire/server.hpp"
#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/listeners.hpp"
#include "cli/log.hpp"
#include "cli/node.hpp"
#include "ncc/text_port.hpp"

namespace aques::cli {
namespace {

/// How long a node that is told to stop waits for its sources to hear of it.
constexpr std::chrono::seconds stop_grace{10};
constexpr rlim_t wanted_files = 65536;

struct Arguments : NodeArguments {
  bool kqml = false;
};

/// Each client takes a file, and the usual soft limit is 1024.
void allow_many_files() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, wanted_files));
  ::setrlimit(RLIMIT_NOFILE, &files);
}

void serve(const Arguments& arguments) {
  allow_many_files();
  const Interrupt interrupt(stop_grace);  // Before any thread starts, the log's too.
  start_log(true);
  // An edit either comes before the node reads its settings, or finds the admin agent there to tell.
  std::optional<SettingsLock> lock(arguments.folder);
  const Settings settings = read_settings(arguments.folder);
  Node node(settings);
  const RunningAdmin admin(node, settings.folder);
  std::optional<TextPort> text_port;
  if (arguments.kqml) {
    text_port.emplace(node.federation(), settings.port + kqml_port_offset,
                      [&node](std::string_view name) { return node.reserves(name); });
  }
  const AgentHandle gui = agents::add_gui(node.federation());
  const access::Listening wire_place = wire_listening(settings);
  const wire::Server wire(
      gui, node.engine(), node.accounts(),
      {wire_place, settings.max_clients, std::chrono::seconds(settings.client_idle_seconds), node.spill_folder()});
  http::Console console(node.federation(), gui, node.accounts(), console_listening(settings));
  lock.reset();
  std::cout << std::format("ready: node \"{}\" accepts PostgreSQL clients at {}, and {}", settings.name,
                           wire_place.address(), settings.describe_peer_port())
            << (text_port ? std::format(" and KQML text at 127.0.0.1:{}\n", text_port->port()) : "\n")
            << std::format("console: {} (the link logs the administrator in, once)\n", console.administrator_link())
            << std::flush;
  interrupt.wait();
}

}  // namespace

void add_serve_command(CLI::App& program) {
  const auto [app, arguments] = add_node_command(program, "serve", "Run a node until Ctrl-C or SIGTERM",
                                                 "  aques serve ~/office &\n"
                                                 "  aques query --node ~/office \"SHOW TABLES\"",
                                                 serve);
  app.add_flag("--kqml", arguments.kqml, "Also let local programs in through the KQML text port");
}

}  // namespace aques::cli

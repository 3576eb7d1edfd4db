#include <format>
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"
#include "cli/settings.hpp"

namespace aques::cli {
namespace {

struct Arguments : NodeArguments {
  Settings settings;
};

void init(const Arguments& arguments) {
  Settings settings = arguments.settings;
  settings.folder = arguments.folder;
  checking_call([&] { check_settings(settings); });
  create_node(settings);
  std::cout << std::format("made node \"{0}\" in {1}\nnext: aques source add {1} NAME URL, then aques serve {1}\n",
                           settings.name, arguments.folder);
}

}  // namespace

void add_init_command(CLI::App& program) {
  const auto [app, arguments] =
      add_node_command(program, "init", "Make a folder into a node",
                       "  aques init ~/office --name office\n"
                       "  aques init /srv/depot --name depot --listen 0.0.0.0 --advertise depot.example:7402",
                       init);
  Settings& settings = arguments.settings;
  app.add_option("--name", settings.name, "What peers call the node")->required()->type_name("NAME");
  app.add_option("--port", settings.port, std::format("The first of its ports ({}); peers use N+2", default_port))
      ->type_name("N");
  app.add_option("--listen", settings.listen, "The address on which peers are accepted (127.0.0.1), or none")
      ->type_name("HOST");
  app.add_option("--advertise", settings.advertise, "Where peers reach it, if not where it listens")
      ->type_name("HOST:PORT");
  app.add_flag("--lend-processors", settings.lend_processors,
               "Let peers have it compute on rows that it fetches from others");
}

}  // namespace aques::cli

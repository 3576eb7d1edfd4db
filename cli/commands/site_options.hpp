#pragma once
// Where `query` and `shell` ask: a running node, or sources of their own.

#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"

namespace aques::cli {

struct SiteArguments {
  std::vector<std::string> sources;
  std::vector<std::string> options;
  std::string node;
  std::string time_zone;
};

inline void add_site_options(CLI::App& app, SiteArguments& arguments) {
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

inline void check_site(const SiteArguments& arguments) {
  if (!arguments.node.empty() && !arguments.sources.empty()) {
    throw WrongCall("-s cannot be used with --node, which has its own sources", "add one with `aques source add`");
  }
}

}  // namespace aques::cli

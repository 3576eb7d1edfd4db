#include <format>
#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/source_arguments.hpp"
#include "kqml/performative.hpp"
#include "sql/error.hpp"
#include "sql/output/text_table.hpp"

namespace aques::cli {
namespace {

struct Arguments : NodeArguments {
  std::string name;
  std::string url;
  std::vector<std::string> options;
  bool share = false;
  bool text_port = false;
  bool no_check = false;
};

void add(const Arguments& arguments) {
  sources::SourceSettings source = parse_source(arguments.name, arguments.url, arguments.options);
  source.shared = arguments.share;
  source.text_port = arguments.text_port;
  const auto append = [&](Settings& settings) { settings.sources.push_back(source); };

  // Mistakes that show at once come before the wait for a server.
  Settings trial = read_settings(arguments.folder);
  append(trial);
  check_settings(trial);
  const auto opened = sources::make_source(source, {});
  std::string tables;
  if (!arguments.no_check) {
    const size_t count = opened->list({}).size();
    tables = std::format(" with {} table{}", count, count == 1 ? "" : "s");
  }

  reconfigure(arguments.folder, append);
  std::cout << std::format("added source \"{}\"{}, {}\n", source.name, tables,
                           source.shared ? "shared with peers" : "not shared");
}

void list(const NodeArguments& node) {
  sql::TextTable table({"source", "shared", "location"});
  for (const auto& source : read_settings(node.folder).sources) {
    table.add({source.name, source.shared ? "yes" : "no", location(source)});
  }
  std::cout << table.take();
}

void remove(const Arguments& arguments) {
  reconfigure(arguments.folder, [&](Settings& settings) {
    // A later source of this name may hold other data.
    for (auto& user : settings.users) {
      std::erase_if(user.grants, [&](const auto& grant) { return same_word(grant, arguments.name); });
    }
    if (std::erase_if(settings.sources, [&](const auto& source) { return same_word(source.name, arguments.name); })) {
      return;
    }
    throw sql::Error("there is no source \"" + arguments.name + "\"",
                     "see `aques source list " + arguments.folder + "`");
  });
  std::cout << "removed source \"" << arguments.name << "\"\n";
}

}  // namespace

void add_source_command(CLI::App& program) {
  const std::string examples =
      "  aques source add ~/office crm postgresql://me@db/crm --share --option password_env=CRM_PASSWORD\n"
      "  aques source add ~/office sales 'exports/sales-*.csv' --option date_format=%d/%m/%Y";
  CLI::App& source = *program.add_subcommand("source", "Add, list or remove a node's sources");
  source.require_subcommand(1)->footer("EXAMPLES:\n" + examples);

  const auto [app, arguments] = add_node_command(source, "add", "Add a source, after reading it once", examples, add);
  app.add_option("NAME", arguments.name, "What queries call it")->required()->type_name("");
  app.add_option("URL", arguments.url, "A database URL, or the path of a database, file, glob or folder")
      ->required()
      ->type_name("");
  app.add_flag("--share", arguments.share, "Let peers query it");
  app.add_flag("--text-port", arguments.text_port, "Let clients of the KQML text port query it");
  app.add_option("--option", arguments.options, "A column's type, a file's separator, and the like")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--no-check", arguments.no_check, "Add it even if it cannot be read now");

  add_node_command(source, "list", "List the sources", "  aques source list ~/office", list);

  const auto removal = add_node_command(source, "remove", "Remove a source; its data stays",
                                        "  aques source remove ~/office crm", remove);
  removal.app.add_option("NAME", removal.arguments.name, "The source")->required()->type_name("");
}

}  // namespace aques::cli

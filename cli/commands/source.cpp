#include <algorithm>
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
  sources::Sharing sharing;
  bool text_port = false;
  bool no_check = false;
};

sources::Sharing sharing_of(const Arguments& arguments) {
  sources::Sharing sharing = arguments.sharing;
  sharing.shared = sharing != sources::Sharing();
  return sharing;
}

/// A misspelt name would share less than the operator thinks.
void check_sharing(const sources::Sharing& sharing, const Settings& settings) {
  for (const auto& name : sharing.peers) {
    if (std::ranges::any_of(settings.peers, [&](const auto& peer) { return same_word(peer.name, name); })) continue;
    throw sql::Error("there is no peer \"" + name + "\"", "add it first, with `aques peer add`");
  }
}

void check_sharing(const sources::Sharing& sharing, const std::vector<sql::TableName>& tables) {
  for (const auto& name : sharing.tables) {
    if (std::ranges::contains(tables, name, sources::shared_name)) continue;
    throw sql::Error("the source has no table \"" + name + "\"",
                     "spell it as SHOW TABLES does, as table or schema.table");
  }
}

sources::SourceSettings& source_named(Settings& settings, const Arguments& arguments) {
  const auto found = std::ranges::find_if(settings.sources,
                                          [&](const auto& source) { return same_word(source.name, arguments.name); });
  if (found != settings.sources.end()) return *found;
  throw sql::Error("there is no source \"" + arguments.name + "\"", "see `aques source list " + arguments.folder + "`");
}

void set_sharing(const Arguments& arguments, const sources::Sharing& sharing) {
  reconfigure(arguments.folder, [&](Settings& settings) {
    check_sharing(sharing, settings);
    if (same_word(arguments.name, sql::store_source)) {
      settings.tables = sharing;
      return;
    }
    auto& source = source_named(settings, arguments);
    if (!sharing.tables.empty()) check_sharing(sharing, sources::make_source(source, {})->list({}));
    source.sharing = sharing;
  });
  std::cout << std::format("source \"{}\" is {}\n", arguments.name, describe(sharing));
}

void share(const Arguments& arguments) {
  sources::Sharing sharing = arguments.sharing;
  sharing.shared = true;
  set_sharing(arguments, sharing);
}

void unshare(const Arguments& arguments) { set_sharing(arguments, {}); }

void add_sharing_options(CLI::App& app, sources::Sharing& sharing) {
  app.add_flag("--share-onward", sharing.onward, "Let peers query it, and pass it on to their peers");
  app.add_option("--share-with", sharing.peers, "Let only this peer query it")
      ->type_name("PEER")
      ->allow_extra_args(false);
  app.add_option("--share-table", sharing.tables, "Let peers query only this table")
      ->type_name("TABLE")
      ->allow_extra_args(false);
}

void add(const Arguments& arguments) {
  sources::SourceSettings source = parse_source(arguments.name, arguments.url, arguments.options);
  source.sharing = sharing_of(arguments);
  source.text_port = arguments.text_port;
  const auto append = [&](Settings& settings) { settings.sources.push_back(source); };

  // Mistakes that show at once come before the wait for a server.
  Settings trial = read_settings(arguments.folder);
  append(trial);
  check_settings(trial);
  check_sharing(source.sharing, trial);
  const auto opened = sources::make_source(source, {});
  std::string tables;
  if (!arguments.no_check) {
    const auto names = opened->list({});
    check_sharing(source.sharing, names);
    const size_t count = names.size();
    tables = std::format(" with {} table{}", count, count == 1 ? "" : "s");
  }

  reconfigure(arguments.folder, append);
  std::cout << std::format("added source \"{}\"{}, {}\n", source.name, tables, describe(source.sharing));
}

void list(const NodeArguments& node) {
  sql::TextTable table({"source", "shared", "location"});
  const Settings settings = read_settings(node.folder);
  if (settings.tables.shared) table.add({sql::store_source, sharing_cell(settings.tables), "the node's own tables"});
  for (const auto& source : settings.sources) {
    table.add({source.name, sharing_cell(source.sharing), location(source)});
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
  CLI::App& source = *program.add_subcommand("source", "Add, list, share or remove a node's sources");
  source.require_subcommand(1)->footer("EXAMPLES:\n" + examples);

  const auto [app, arguments] = add_node_command(source, "add", "Add a source, after reading it once", examples, add);
  app.add_option("NAME", arguments.name, "What queries call it")->required()->type_name("");
  app.add_option("URL", arguments.url, "A database URL, or the path of a database, file, glob or folder")
      ->required()
      ->type_name("");
  app.add_flag("--share", arguments.sharing.shared, "Let peers query it");
  add_sharing_options(app, arguments.sharing);
  app.add_flag("--text-port", arguments.text_port, "Let clients of the KQML text port query it");
  app.add_option("--option", arguments.options, "A column's type, a file's separator, and the like")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--no-check", arguments.no_check, "Add it even if it cannot be read now");

  add_node_command(source, "list", "List the sources", "  aques source list ~/office", list);

  const auto sharing = add_node_command(source, "share", "Set which peers may query a source",
                                        "  aques source share ~/office crm --share-with depot --share-table customers\n"
                                        "  aques source share ~/office local",
                                        share);
  sharing.app.add_option("NAME", sharing.arguments.name, "The source, or `local` for the node's own tables")
      ->required()
      ->type_name("");
  add_sharing_options(sharing.app, sharing.arguments.sharing);
  const auto hiding = add_node_command(source, "unshare", "Make a source private again",
                                       "  aques source unshare ~/office crm", unshare);
  hiding.app.add_option("NAME", hiding.arguments.name, "The source, or `local`")->required()->type_name("");

  const auto removal = add_node_command(source, "remove", "Remove a source; its data stays",
                                        "  aques source remove ~/office crm", remove);
  removal.app.add_option("NAME", removal.arguments.name, "The source")->required()->type_name("");
}

}  // namespace aques::cli

#pragma once
// Each command has a file here, which describes its arguments and gives it a callback.

#include <CLI/CLI.hpp>
#include <memory>
#include <string>

namespace aques::cli {

void add_query_command(CLI::App& program);
void add_result_command(CLI::App& program);
void add_shell_command(CLI::App& program);
void add_init_command(CLI::App& program);
void add_source_command(CLI::App& program);
void add_id_command(CLI::App& program);
void add_peer_command(CLI::App& program);
void add_key_command(CLI::App& program);
void add_user_command(CLI::App& program);
void add_serve_command(CLI::App& program);
void add_status_command(CLI::App& program);
void add_trace_command(CLI::App& program);
void add_send_command(CLI::App& program);
void add_protocols_command(CLI::App& program);

/// The arguments of a command that needs only a node.
struct NodeArguments {
  std::string folder;
};

/// A command, and the place where its arguments land before it runs.
template <class Arguments>
struct Command {
  CLI::App& app;
  Arguments& arguments;
};

/// Adds a command that calls `run`. `examples` ends its help.
template <class Arguments>
Command<Arguments> add_command(CLI::App& parent, const std::string& name, const std::string& summary,
                               const std::string& examples, void (*run)(const Arguments&)) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App* app = parent.add_subcommand(name, summary)->footer("EXAMPLES:\n" + examples);
  app->callback([arguments, run] { run(*arguments); });
  return {*app, *arguments};
}

/// The same, for a command whose first argument is a node's folder.
template <class Arguments>
Command<Arguments> add_node_command(CLI::App& parent, const std::string& name, const std::string& summary,
                                    const std::string& examples, void (*run)(const Arguments&)) {
  const Command<Arguments> command = add_command(parent, name, summary, examples, run);
  command.app.add_option("DIR", command.arguments.folder, "The node's folder")->required()->type_name("");
  return command;
}

}  // namespace aques::cli

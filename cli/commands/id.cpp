#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/settings.hpp"

namespace aques::cli {
namespace {

void print_id(const NodeArguments& node) { std::cout << to_id(read_settings(node.folder).identity()) << '\n'; }

}  // namespace

void add_id_command(CLI::App& program) {
  add_node_command(program, "id", "Print a node's name, address and public key, for its peers to add",
                   "  aques id ~/office\n"
                   "  aques peer add ~/depot \"$(aques id ~/office)\"",
                   print_id);
}

}  // namespace aques::cli

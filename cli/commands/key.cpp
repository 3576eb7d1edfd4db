#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "ncc/keys.hpp"

namespace aques::cli {
namespace {

void replace(const NodeArguments& node) {
  const KeyPair keys = KeyPair::generate();
  std::string id;
  reconfigure(node.folder, [&](Settings& settings) {
    settings.public_key = keys.public_key;
    settings.secret_key = keys.secret_key;
    id = to_id(settings.identity());
  });
  std::cout << id << '\n';
  std::cerr << "the key is replaced; each peer must now run: aques peer add DIR ID --replace-key\n";
}

}  // namespace

void add_key_command(CLI::App& program) {
  const std::string examples = "  aques peer add ~/depot \"$(aques key replace ~/office)\" --replace-key";
  CLI::App& key = *program.add_subcommand("key", "Replace the key by which peers know a node");
  key.require_subcommand(1)->footer("EXAMPLES:\n" + examples);
  add_node_command(key, "replace", "Give the node a new key, and print its new id", examples, replace);
}

}  // namespace aques::cli

#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"
#include "kqml/performative.hpp"
#include "sql/output/text_table.hpp"

namespace aques::cli {
namespace {

struct Arguments : NodeArguments {
  std::string peer;
  bool keep_results = false;
  bool replace_key = false;
};

/// The entry that an id stands for: that of its key, perhaps under another name or address, or else a new one.
PeerSettings& entry_for(const PeerSettings& id, std::vector<PeerSettings>& peers, bool replace_key) {
  for (PeerSettings& known : peers) {
    if (same_word(known.public_key, id.public_key)) return known;
  }
  for (PeerSettings& known : peers) {
    if (!same_word(known.name, id.name)) continue;
    if (replace_key) return known;
    throw sql::Error("there is already a node named \"" + id.name + "\", with another key",
                     "if its owner has replaced its key and sent you this id, add --replace-key");
  }
  if (replace_key) throw sql::Error("there is no peer \"" + id.name + "\" whose key could be replaced");
  return peers.emplace_back();
}

void add(const Arguments& arguments) {
  const PeerSettings peer = checking_call([&] { return parse_id(arguments.peer); });
  reconfigure(arguments.folder, [&](Settings& settings) {
    if (peer.public_key == settings.public_key) throw sql::Error("that is this node's own id");
    PeerSettings& entry = entry_for(peer, settings.peers, arguments.replace_key);
    entry.name = peer.name;
    entry.address = peer.address;
    entry.public_key = peer.public_key;
    entry.keep_results = entry.keep_results || arguments.keep_results;
  });
  std::cout << "added peer \"" << peer.name << "\"; the link comes up once it has added this node too\n";
}

void list(const NodeArguments& node) {
  sql::TextTable table({"peer", "address", "public key"});
  for (const auto& peer : read_settings(node.folder).peers) table.add({peer.name, peer.address, peer.public_key});
  std::cout << table.take();
}

void remove(const Arguments& arguments) {
  const std::string name = arguments.peer.substr(0, arguments.peer.find_first_of("@/"));
  reconfigure(arguments.folder, [&](Settings& settings) {
    if (std::erase_if(settings.peers, [&](const auto& peer) { return same_word(peer.name, name); })) return;
    throw sql::Error("there is no peer \"" + name + "\"", "see `aques peer list " + arguments.folder + "`");
  });
  std::cout << "removed peer \"" << name << "\"\n";
}

}  // namespace

void add_peer_command(CLI::App& program) {
  const std::string examples =
      "  aques peer add ~/office \"$(aques id ~/depot)\"\n"
      "  aques peer add ~/depot \"$(aques id ~/office)\"";
  CLI::App& peer = *program.add_subcommand("peer", "Add, list or remove the nodes that a node links to");
  peer.require_subcommand(1)->footer("EXAMPLES:\n" + examples);

  const auto addition = add_node_command(peer, "add", "Accept another node; each side adds the other", examples, add);
  addition.app.add_option("ID", addition.arguments.peer, "What `aques id` prints there")->required()->type_name("");
  addition.app.add_flag("--keep-results", addition.arguments.keep_results, "Let it have its results kept here");
  addition.app.add_flag("--replace-key", addition.arguments.replace_key,
                        "Accept a new key for a known name; it keeps its rights");

  add_node_command(peer, "list", "List the peers", "  aques peer list ~/office", list);

  const auto removal =
      add_node_command(peer, "remove", "Cut the link to a peer", "  aques peer remove ~/office depot", remove);
  removal.app.add_option("NAME", removal.arguments.peer, "The peer's name or id")->required()->type_name("");
}

}  // namespace aques::cli

#include <format>
#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/source_arguments.hpp"
#include "facilitator/federation.hpp"
#include "protocols/administration.hpp"
#include "sql/output/printable.hpp"
#include "sql/output/text_table.hpp"

namespace aques::cli {
namespace {

std::string describe_sources(Federation& federation, const Settings& settings) {
  if (settings.sources.empty()) return "no sources\n";
  std::vector<Conversation> probes;
  probes.reserve(settings.sources.size());
  for (const auto& source : settings.sources) {
    probes.push_back(federation.ask(protocols::admin_name, protocols::administration_protocol, ask_one, source.name));
  }
  sql::TextTable table({"source", "shared", "location", "state"});
  for (size_t i = 0; i < probes.size(); ++i) {
    const auto& source = settings.sources[i];
    const auto health = probes[i].answer().content<protocols::SourceHealth>();
    table.add({source.name, source.shared ? "yes" : "no", location(source),
               health.failure.empty() ? std::format("up, {} table{}", health.tables, health.tables == 1 ? "" : "s")
                                      : "down: " + health.failure});
  }
  return table.take();
}

std::string describe_links(const std::vector<LinkStatus>& links) {
  if (links.empty()) return "no peers\n";
  sql::TextTable table({"peer", "address", "link"});
  for (const auto& link : links) {
    table.add({link.node, link.address, link.up ? "up" : link.reason.empty() ? "down" : "down: " + link.reason});
  }
  return table.take();
}

std::string describe_agents(const std::vector<AgentStatus>& agents) {
  std::string line = "agents:";
  for (const auto& agent : agents) line += " " + sql::printable(agent.name);
  return line + "\n";
}

void print_status(const NodeArguments& node) {
  Federation federation = join_node(node.folder);
  const Settings settings = read_settings(node.folder);
  const FederationStatus status = federation.status();
  std::cout << std::format("node \"{}\" is running, and accepts peers at {}\n\n{}\n{}\n{}", settings.name,
                           settings.identity().address, describe_sources(federation, settings),
                           describe_links(status.links), describe_agents(status.agents));
}

}  // namespace

void add_status_command(CLI::App& program) {
  add_node_command(program, "status", "Show a running node's sources, peers and agents", "  aques status ~/office",
                   print_status);
}

}  // namespace aques::cli

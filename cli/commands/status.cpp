#include <format>
#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/source_arguments.hpp"
#include "facilitator/federation.hpp"
#include "protocols/activity.hpp"
#include "protocols/administration.hpp"
#include "protocols/catalog.hpp"
#include "sql/output/printable.hpp"
#include "sql/output/text_table.hpp"

namespace aques::cli {
namespace {

std::string state_of(size_t tables, const std::string& failure) {
  return failure.empty() ? std::format("up, {} table{}", tables, tables == 1 ? "" : "s") : "down: " + failure;
}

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
    table.add({source.name, sharing_cell(source.sharing), location(source), state_of(health.tables, health.failure)});
  }
  return table.take();
}

std::string describe_reach(const protocols::Atlas& atlas) {
  sql::TextTable table({"peer's source", "node", "through", "state"});
  bool has_any = false;
  for (const auto& source : atlas.sources) {
    if (source.path.empty()) continue;
    has_any = true;
    std::string through;
    for (size_t i = 0; i + 1 < source.path.size(); ++i) through += (i == 0 ? "" : ", ") + source.path[i];
    table.add({source.name, source.path.back(), through, state_of(std::max(source.tables, 0), source.trouble)});
  }
  return has_any ? table.take() + "\n" : "";
}

std::string describe_links(const std::vector<LinkStatus>& links) {
  if (links.empty()) return "no peers\n";
  const auto megabytes = [](uint64_t bytes) { return std::format("{:.1f} MB", static_cast<double>(bytes) / 1e6); };
  sql::TextTable table({"peer", "address", "sent", "received", "speed in", "link"},
                       {false, false, true, true, true, false});
  for (const auto& link : links) {
    table.add({link.node, link.address, megabytes(link.bytes_sent), megabytes(link.bytes_received),
               link.bytes_per_second_in > 0 ? std::format("{:.1f} Mbit/s", link.bytes_per_second_in * 8e-6) : "",
               link.up               ? "up"
               : link.reason.empty() ? "down"
                                     : "down: " + link.reason});
  }
  return table.take();
}

std::string describe_queries(const protocols::Activity& activity) {
  if (activity.running.empty()) return "no running queries\n";
  sql::TextTable table({"query", "asked by", "seconds", "sql"}, {true, false, true, false});
  for (const auto& query : activity.running) {
    table.add({std::to_string(query.number), query.asker, std::format("{:.1f}", query.seconds), query.sql});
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
  const auto atlas = federation.ask(protocols::registry_agent, protocols::atlas_protocol, ask_one)
                         .answer()
                         .content<protocols::Atlas>();
  const auto activity =
      federation.ask(facilitator_name, protocols::activity_protocol, ask_one).answer().content<protocols::Activity>();
  std::cout << std::format("node \"{}\" is running, and {}\n\n{}\n{}\n{}{}\n{}", settings.name,
                           settings.describe_peer_port(), describe_sources(federation, settings),
                           describe_links(status.links), describe_reach(atlas), describe_queries(activity),
                           describe_agents(status.agents));
}

}  // namespace

void add_status_command(CLI::App& program) {
  add_node_command(program, "status", "Show a running node's sources, peers, running queries and agents",
                   "  aques status ~/office", print_status);
}

}  // namespace aques::cli

#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace aques {

/// `ask(facilitator_name, links_protocol, subscribe)` brings a `tell` with a LinkStatus for each link that is up,
/// and another whenever a link comes up or goes down. With `ask_all` it brings one `tell` with a
/// `std::vector<LinkStatus>`: every link's present figures.
inline constexpr std::string_view links_protocol = "links";
/// `ask(facilitator_name, status_protocol, ask_one)` brings a `tell` with the FederationStatus.
inline constexpr std::string_view status_protocol = "status";

/// The link to one peer.
struct LinkStatus {
  std::string node;
  std::string address;
  bool up = false;
  /// Why it is down, where that is known.
  std::string reason;
  /// What has crossed the wire since this node started.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  /// What the link can carry from this node, measured from real traffic. Zero while that is unknown.
  double bytes_per_second = 0;
  /// The same, towards this node.
  double bytes_per_second_in = 0;
  /// Zero while it is unknown.
  double round_trip_seconds = 0;
};

/// One entry of the agent dictionary.
struct AgentStatus {
  std::string name;
  /// "thread", "router", "process" or "text port".
  std::string placement;
  int process_id = 0;
};

/// Who is in a federation, and whom it is linked to.
struct FederationStatus {
  std::vector<AgentStatus> agents;
  std::vector<LinkStatus> links;
  /// Blocks of shared memory that hold a message now.
  std::size_t blocks_in_use = 0;
};

void to_json(nlohmann::json& json, const LinkStatus& link);
void from_json(const nlohmann::json& json, LinkStatus& link);
void to_json(nlohmann::json& json, const FederationStatus& status);
void from_json(const nlohmann::json& json, FederationStatus& status);

}  // namespace aques

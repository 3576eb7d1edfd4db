#pragma once
// How a client wants its result: what `query` and `result fetch` have in common.

#include <CLI/CLI.hpp>
#include <string>

#include "agents/gui/gui.hpp"
#include "sql/output/result_writer.hpp"

namespace aques::cli {

/// How long Ctrl-C waits for the node and its sources to hear of it.
inline constexpr std::chrono::seconds cancel_grace{3};
/// How long a client whose result is kept may read nothing before the keeper takes over, unless it says otherwise.
inline constexpr double default_idle_seconds = 30;

/// What a kind of client needs.
struct Profile {
  std::string_view name;
  bool keeps = false;
  double idle_seconds = default_idle_seconds;
  bool in_one_burst = false;
  bool fewest_bytes = false;

  /// The order for all of a result's rows.
  protocols::Fetch fetch(const std::string& id) const;
};

struct DeliveryArguments {
  std::string format;
  std::string output;
  std::string profile = "unrestricted";
};

void add_delivery_options(CLI::App& app, DeliveryArguments& arguments);

/// These throw WrongCall.
sql::Format choose_format(const DeliveryArguments& arguments);
Profile choose_profile(const DeliveryArguments& arguments);

/// Shows a kept result of the node in `folder`. If the client leaves by `stop`, the failure says how to go on.
void show_kept(const AgentHandle& gui, const std::string& folder, const protocols::Fetch& order,
               agents::ResultView& view, const std::stop_token& stop);

}  // namespace aques::cli

#pragma once

#include <filesystem>

#include "protocols/keep_contents.hpp"
#include "router/plug_in.hpp"

namespace aques::agents {

/// The agent that takes over results whose clients have left, and keeps them in `folder`.
PlugIn make_keeper(const std::filesystem::path& folder, const protocols::KeeperSettings& settings);

/// The agent's tables, for printing.
std::vector<Protocol> keeper_tables();

}  // namespace aques::agents

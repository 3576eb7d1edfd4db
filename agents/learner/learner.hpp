#pragma once

#include <filesystem>

#include "router/plug_in.hpp"

namespace aques::agents {

/// The agent that remembers real row counts. It keeps them in `file`, unless that is empty.
PlugIn make_learner(const std::filesystem::path& file);

/// Every table that it runs.
std::vector<Protocol> learner_tables();

}  // namespace aques::agents

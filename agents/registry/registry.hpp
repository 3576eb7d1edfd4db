#pragma once

#include <filesystem>

#include "router/plug_in.hpp"

namespace aques::agents {

/// The agent that keeps the catalog, and exchanges it with peers. `file` keeps what they have told, unless it is empty.
PlugIn make_registry(const std::filesystem::path& file);

/// Every table that it runs.
std::vector<Protocol> registry_tables();

}  // namespace aques::agents

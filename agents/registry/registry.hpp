#pragma once

#include "router/plug_in.hpp"

namespace aques::agents {

/// The agent that keeps the catalog, and exchanges it with peers.
PlugIn make_registry();

/// Every table that it runs.
std::vector<Protocol> registry_tables();

}  // namespace aques::agents

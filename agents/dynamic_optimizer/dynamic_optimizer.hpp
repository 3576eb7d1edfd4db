#pragma once

#include "router/plug_in.hpp"

namespace aques::agents {

/// The agent that plans the rest of a query again when real row counts contradict its plan.
PlugIn make_dynamic_optimizer();

/// Every table that it runs.
std::vector<Protocol> dynamic_optimizer_tables();

}  // namespace aques::agents

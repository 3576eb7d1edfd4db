#pragma once

#include "router/plug_in.hpp"
#include "sql/engine.hpp"

namespace aques::agents {

/// The agent that cuts a query into fragments, and orders them by cost.
PlugIn make_optimizer(const sql::Engine& engine);

/// Every table that it runs.
std::vector<Protocol> optimizer_tables();

}  // namespace aques::agents

#pragma once

#include "router/plug_in.hpp"
#include "sql/engine.hpp"

namespace aques::agents {

/// The agent that checks a query's syntax, names, types and access.
PlugIn make_parser(const sql::Engine& engine);

/// Every table that it runs.
std::vector<Protocol> parser_tables();

}  // namespace aques::agents

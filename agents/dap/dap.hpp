#pragma once

#include "protocols/catalog.hpp"
#include "router/plug_in.hpp"
#include "sources/source.hpp"

namespace aques::agents {

/// The agent that stands beside one source, and runs fragments there for those whom `access` admits.
PlugIn make_dap(std::shared_ptr<sources::Source> source, const protocols::SourceAccess& access);

/// Every table that it runs.
std::vector<Protocol> dap_tables();

}  // namespace aques::agents

#pragma once

#include "router/plug_in.hpp"
#include "sources/store/store.hpp"

namespace aques::agents {

/// The agent that stands beside one source, and runs fragments there.
PlugIn make_dap(std::shared_ptr<sources::Source> source);
/// The same for the node's own tables, which it also changes. Rows wait in `spill_folder` until they are all there.
PlugIn make_store_dap(const std::shared_ptr<sources::Store>& store, const std::filesystem::path& spill_folder);

/// Every table that it runs.
std::vector<Protocol> dap_tables();

}  // namespace aques::agents

#pragma once

#include "router/plug_in.hpp"

namespace aques::agents {

/// The facilitator's part in a query. A query fails after `timeout_seconds`, unless that is 0.
PlugIn make_coordinator(double timeout_seconds);

/// Every table that it runs.
std::vector<Protocol> coordinator_tables();

}  // namespace aques::agents

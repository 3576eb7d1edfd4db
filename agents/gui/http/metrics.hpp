#pragma once

#include "agents/gui/http/caller.hpp"

namespace aques::http {

/// The node's figures in Prometheus's text format. They are for the administrator alone.
Response report_metrics(const Caller& caller);

}  // namespace aques::http

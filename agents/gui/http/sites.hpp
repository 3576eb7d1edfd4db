#pragma once
// What the registry lets a caller know of the federation.

#include "agents/gui/http/caller.hpp"

namespace aques::http {

/// The nodes, with their sources and tables.
Response list_sites(const Caller& caller);
/// One table's columns.
Response describe_table(const Caller& caller);

}  // namespace aques::http

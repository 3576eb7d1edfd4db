#pragma once
// Where a node's faces listen, by its settings. Each call makes the node's certificate if that listener needs it.

#include "agents/gui/access/listening.hpp"
#include "cli/settings.hpp"

namespace aques::cli {

access::Listening console_listening(const Settings& settings);
access::Listening wire_listening(const Settings& settings);

}  // namespace aques::cli

#pragma once

#include <string>

#include "cli/shell/signals.hpp"
#include "router/agent_handle.hpp"

namespace aques::cli {

/// Answers what is typed until Ctrl-D. Input that is no terminal is run to its end or its first error, and then the
/// result says whether all went well. `name` is the prompt.
bool run_shell(const AgentHandle& gui, ShellSignals& signals, const std::string& name, const std::string& time_zone);

}  // namespace aques::cli

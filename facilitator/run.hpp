#pragma once

#include "router/plug_in.hpp"

namespace aques {

/// Runs one agent as this process, until a signal stops it or the node stops, and returns the exit status.
/// The arguments are `[DIR] [--name NAME]`; without `DIR`, the node's folder is `$AQUES_NODE`, and without
/// `--name`, `$AQUES_AGENT` replaces the name.
int run(std::string_view name, PlugIn plug_in, int argc, char** argv, const AgentOptions& options = {});

/// The same, for an agent made by its default constructor.
template <class Agent>
int run(std::string_view name, int argc, char** argv, const AgentOptions& options = {}) {
  return run(name, std::make_shared<Agent>(), argc, argv, options);
}

}  // namespace aques

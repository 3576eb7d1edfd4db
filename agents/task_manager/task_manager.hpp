#pragma once

#include "router/plug_in.hpp"
#include "sql/engine.hpp"

namespace aques::agents {

struct TaskManagerSettings {
  std::string node;            ///< This node's name.
  unsigned max_queries = 64;   ///< That run at once. The others wait their turn.
  sql::EngineSettings memory;  ///< As the engine has them.
};

/// The agent that runs plans: it starts each fragment at its site, and the root fragment here.
PlugIn make_task_manager(const sql::Engine& engine, const TaskManagerSettings& settings);

/// Every table that it runs.
std::vector<Protocol> task_manager_tables();

}  // namespace aques::agents

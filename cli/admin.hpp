#pragma once
// The admin agent, through which commands reach into a running node.

#include <filesystem>
#include <functional>
#include <vector>

#include "cli/settings.hpp"

namespace aques {
class Federation;
struct Protocol;
}  // namespace aques

namespace aques::cli {

class Node;

/// Keeps the agent running in the node of `folder`. Drop it before the node.
class RunningAdmin {
 public:
  RunningAdmin(Node& node, const std::filesystem::path& folder);
  RunningAdmin(const RunningAdmin&) = delete;
  RunningAdmin& operator=(const RunningAdmin&) = delete;
  ~RunningAdmin();

 private:
  Node& node_;
};

/// The agent's tables, for printing.
std::vector<Protocol> admin_tables();

/// Changes a node's settings. If the node is running, returns once it runs by them.
void reconfigure(const std::filesystem::path& folder, const std::function<void(Settings&)>& change);

/// Joins the node that is running in `folder`, or says how to start it.
Federation join_node(const std::filesystem::path& folder);

}  // namespace aques::cli

#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace aques {

/// A program that a node keeps running as one of its agents.
struct AgentProgram {
  /// The agent's name, which the program gets as `$AQUES_AGENT`. The node's folder is `$AQUES_NODE`.
  std::string name;
  /// The program and its arguments. No shell reads them. A relative path starts at the node's folder.
  std::vector<std::string> command;
  /// How often it is started again within `restart_window`, before it is given up.
  unsigned restarts = 5;

  bool operator==(const AgentProgram&) const = default;
};

/// The time within which a program's restarts are counted.
inline constexpr std::chrono::seconds restart_window{60};
/// How long a program has between SIGTERM and SIGKILL.
inline constexpr std::chrono::seconds termination_grace{3};

/// Starts agent programs, and starts them again when they fail. One that exits with status 0 stays ended.
/// Dropping it stops them, and waits.
class Supervisor {
 public:
  explicit Supervisor(const std::filesystem::path& node_folder);
  ~Supervisor();

  /// Replaces the list of programs, from any thread. Those that are unchanged go on. Throws Failure, and changes
  /// nothing, if one has a bad name or no command.
  void set_programs(const std::vector<AgentProgram>& programs);
  /// Whether a program of that name is listed.
  bool lists(std::string_view name) const;
  /// The names of those that have failed too often.
  std::vector<std::string> given_up() const;

 private:
  class Ward;
  std::filesystem::path folder_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Ward>> wards_;
};

}  // namespace aques

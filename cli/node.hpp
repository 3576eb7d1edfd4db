#pragma once

#include <memory>

#include "cli/settings.hpp"

namespace aques {
class Federation;
}

namespace aques::cli {

/// A running federation with all the agents that answer queries.
class Node {
 public:
  /// Starts it. Throws, naming the cause, if it cannot run by `settings`.
  explicit Node(const Settings& settings);
  ~Node();

  Federation& federation();
  const sql::Engine& engine() const;
  /// Where the node keeps what does not fit in memory. It may not exist yet.
  const std::filesystem::path& spill_folder() const;
  /// Those who may log in, as the settings last applied say.
  const access::Accounts& accounts() const;
  /// Adds, replaces and removes sources and peers to match `settings`. One call at a time, and not from an action.
  void apply(const Settings& settings);
  /// Whether an agent of the node may need this name, even if none has it now.
  bool reserves(std::string_view agent) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace aques::cli

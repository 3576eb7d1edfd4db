#pragma once
// Runs build/aques as a user would.

#include <cstdint>
#include <optional>

#include "tests/support/process.hpp"
#include "tests/support/temp_folder.hpp"

namespace aques::testing {

/// The checkout, for the files that tests read.
std::filesystem::path project_folder();

/// The command that runs aques with these arguments.
Words command(Words arguments);
/// Runs aques to its end.
Outcome run_aques(const Words& arguments, const Launch& launch = {});
/// What aques prints. Throws, with its errors, if it fails.
std::string output_of(const Words& arguments, const Launch& launch = {});

Words operator+(Words left, const Words& right);

/// A node in a folder of its own, on free ports.
class TestNode {
 public:
  explicit TestNode(const std::string& name);

  std::string folder() const { return parent_.path() / "node"; }
  uint16_t port() const { return port_; }

  /// `more` are further arguments, such as `--share`.
  void add_source(const std::string& name, const std::string& url, const Words& more = {}) const;
  /// Replaces the first `text` in aques.json, as someone with an editor would.
  void edit(const std::string& text, const std::string& replacement) const;

  /// Serves it, and returns once it is ready.
  void start(const Words& more = {}, const Launch& launch = {});
  /// Sends the signal, and waits for the end.
  Outcome stop(int signal);
  Process& process() { return *process_; }

  /// The arguments that ask it `sql`, for CSV.
  Words asking(const std::string& sql) const;
  Outcome query(const std::string& sql) const { return run_aques(asking(sql)); }
  /// The result as CSV. Throws if the query fails.
  std::string csv(const std::string& sql) const { return output_of(asking(sql)); }
  /// Waits until it can read `table`, as after a link has come up. Throws if it never can.
  void await(const std::string& table) const;

 private:
  TempFolder parent_;
  uint16_t port_;
  std::optional<Process> process_;
};

/// Makes each node a peer of the other.
void link(const TestNode& one, const TestNode& other);

}  // namespace aques::testing

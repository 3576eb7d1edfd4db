#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace aques::testing {

/// How long a test waits for anything before it fails: far more than a loaded machine needs.
inline constexpr std::chrono::seconds patience{90};

using Words = std::vector<std::string>;

/// How a program ended, and what it printed.
struct Outcome {
  int status = 0;  ///< 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

/// Where and how to start a program.
struct Launch {
  std::filesystem::path folder;  ///< Its working folder, if not ours.
  Words environment;             ///< `NAME=VALUE`s to add to ours.
  std::string input;             ///< Its standard input: at most a pipe's worth.
  bool errors_to_terminal = false;
};

/// A running program, whose output is read only when asked for. It never outlives this object or this process.
class Process {
 public:
  explicit Process(const Words& command, const Launch& launch = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Reads until what it has printed satisfies `is_enough`, or it closes its output. Throws if neither comes.
  const Outcome& read_until(const std::function<bool(const Outcome&)>& is_enough);
  /// Stops reading its standard output for good, as `head` does.
  void close_output();
  void signal(int number) const;
  /// Reads the rest, and waits for the end.
  Outcome wait();

  /// The most memory that it has had resident.
  size_t peak_bytes() const;
  /// The processor time that it has used.
  std::chrono::milliseconds cpu_time() const;

 private:
  pid_t id_ = 0;
  int out_ = -1;
  int err_ = -1;
  Outcome outcome_;
};

/// Waits until `holds` does. False if it never did.
bool eventually(const std::function<bool()>& holds);

}  // namespace aques::testing

#pragma once

#include <filesystem>

#include "facilitator/hub.hpp"

namespace aques {

/// Lets this user's other processes into a node, through a Unix socket in its folder. The socket hands over the
/// segment, admits agents, and by closing tells either side that the other has died. No message passes through it.
class Door {
 public:
  /// Throws Failure if a node is running in the folder.
  Door(Hub& hub, const std::filesystem::path& folder);
  ~Door();

 private:
  struct Guest {
    Descriptor socket;
    ProcessId process = ProcessId::none;
    int process_id = 0;
    std::vector<Seat> seats;
  };
  struct FreeProcesses;

  void run(const std::stop_token& stop);
  void welcome();
  /// Returns false if the guest has gone.
  bool serve(Guest& guest);
  void see_off(const Guest& guest);

  Hub& hub_;
  Descriptor folder_;
  Descriptor listener_;
  WakeEvent stop_;
  std::vector<Guest> guests_;
  std::shared_ptr<FreeProcesses> free_;
  std::jthread thread_;
};

/// A joined process's side of the door.
class Visit {
 public:
  /// Throws Failure if no node is running in the folder.
  explicit Visit(const std::filesystem::path& folder);
  /// Whether a node is running in the folder.
  static bool possible(const std::filesystem::path& folder);

  /// Calls `on_lost`, on a thread of its own, when the node has gone, unless `stop_watching` comes first.
  void watch(std::function<void()> on_lost);
  void stop_watching() { watcher_ = {}; }

  Seat enter(std::string_view name, const AgentOptions& options);
  void leave(const Seat& seat);
  const std::shared_ptr<Segment>& segment() const { return segment_; }

 private:
  std::mutex mutex_;
  std::shared_ptr<Segment> segment_;
  WakeEvent stop_;
  std::jthread watcher_;
};

}  // namespace aques

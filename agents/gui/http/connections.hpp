#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace aques::http {

/// The open connections, each known by the thread that serves it. It cuts off those that are too slow to ask.
class Connections {
 public:
  Connections();

  /// Notes this thread's socket. False if there is no room for it.
  bool enter(int socket);
  /// Must come before the socket is closed.
  void leave();
  /// Says whether this thread now waits for its client, or works for it.
  void set_waiting(bool is_waiting);
  /// Cuts off all of them, and lets no more in.
  void close();

 private:
  using Time = std::chrono::steady_clock::time_point;
  struct Connection {
    int socket;
    Time deadline;
  };
  using All = std::map<std::thread::id, Connection>;

  void watch(const std::stop_token& stop);
  All::iterator cut_off(All::iterator connection);

  std::mutex mutex_;
  All open_;
  bool is_closed_ = false;
  std::jthread watcher_;
};

}  // namespace aques::http

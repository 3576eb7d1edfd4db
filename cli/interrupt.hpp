#pragma once

#include <chrono>
#include <stop_token>
#include <thread>

namespace aques::cli {

/// Turns SIGINT, SIGTERM and SIGHUP into a request to stop. If the program is still there after `grace`, or a second
/// signal comes, it exits at once. Make it before any other thread, since threads inherit which signals they ignore.
class Interrupt {
 public:
  explicit Interrupt(std::chrono::milliseconds grace);
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  std::stop_token token() const { return stop_.get_token(); }
  /// Returns once a signal has come.
  void wait() const;

 private:
  void watch(std::chrono::milliseconds grace);

  std::stop_source stop_;
  int signals_;
  int leaving_;
  std::jthread watcher_;
};

}  // namespace aques::cli

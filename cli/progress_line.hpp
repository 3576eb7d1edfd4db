#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace aques::protocols {
struct Progress;
}

namespace aques::cli {

/// One line on standard error, if that is a terminal, that shows how far a long query has come.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { close(); }

  void update(const protocols::Progress& progress, uint64_t rows);
  /// Erases the line for good. Any thread may call it.
  void close();

 private:
  std::mutex mutex_;
  bool is_open_;
  bool is_drawn_ = false;
  std::chrono::steady_clock::time_point started_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace aques::cli

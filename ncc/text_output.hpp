#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace aques {

/// What a text client has yet to read, and the thread that writes it. It lies on the heap, so a client that does not
/// read holds no shared memory. Any thread may call it.
class TextOutput {
 public:
  /// The socket must outlive it. It is shut down if the client goes, stalls, or falls too far behind.
  explicit TextOutput(int socket);

  /// Never waits.
  void write(std::string text);
  /// Sets who is told when it becomes full, and when it has been emptied.
  void watch(std::function<void(bool full)> watcher);
  void wait_for_room();
  void wait_until_written();

 private:
  void run(const std::stop_token& stop);
  bool send_all(std::string_view text) const;
  void set_full(bool full);
  void hang_up();

  int socket_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::string> waiting_;
  /// Counts the text that is being written too.
  std::size_t bytes_ = 0;
  bool full_ = false;
  bool closed_ = false;
  std::function<void(bool)> watcher_;
  std::jthread thread_;
};

}  // namespace aques

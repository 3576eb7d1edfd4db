#include "ncc/text_output.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <utility>

#include "ncc/limits.hpp"
#include "router/log.hpp"
#include "router/scheduler.hpp"

namespace aques {

TextOutput::TextOutput(int socket) : socket_(socket) {
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void TextOutput::write(std::string text) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  if (bytes_ > max_text_output_bytes) {
    log_info("a text client has fallen too far behind, and is disconnected");
    return hang_up();
  }
  bytes_ += text.size();
  waiting_.push_back(std::move(text));
  if (bytes_ > text_output_pause_bytes) set_full(true);
  changed_.notify_all();
}

void TextOutput::watch(std::function<void(bool)> watcher) {
  const std::scoped_lock lock(mutex_);
  watcher_ = std::move(watcher);
  if (full_ && watcher_) watcher_(true);
}

void TextOutput::wait_for_room() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !full_; });
}

void TextOutput::wait_until_written() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || bytes_ == 0; });
}

void TextOutput::run(const std::stop_token& stop) {
  name_thread("text output");
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
    const std::string text = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    const bool sent = send_all(text);
    lock.lock();
    if (!sent) return hang_up();
    bytes_ -= text.size();
    if (bytes_ > 0) continue;
    set_full(false);
    changed_.notify_all();
  }
}

bool TextOutput::send_all(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket_, text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT));
    if (sent >= 0) {
      text.remove_prefix(static_cast<std::size_t>(sent));
      continue;
    }
    if (errno != EAGAIN) return false;
    // A send's own time-out would start again with each few bytes that the system's buffer still took.
    pollfd room{socket_, POLLOUT};
    if (TEMP_FAILURE_RETRY(poll(&room, 1, static_cast<int>(std::chrono::milliseconds(text_stall_limit).count()))) ==
        0) {
      log_info("a text client does not read, and is disconnected");
      return false;
    }
  }
  return true;
}

void TextOutput::set_full(bool full) {
  if (std::exchange(full_, full) != full && watcher_) watcher_(full);
}

void TextOutput::hang_up() {
  shutdown(socket_, SHUT_RDWR);
  closed_ = true;
  waiting_.clear();
  set_full(false);
  changed_.notify_all();
}

}  // namespace aques

#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "sql/pages/page.hpp"

namespace aques::sql {

/// The rows of one fragment on their way to the root fragment. One thread adds them while others take them.
class Input {
 public:
  /// It asks for a pause when it holds `capacity_bytes`.
  explicit Input(size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  /// False if the sender should pause. The `on_room` handler is then called when it may go on.
  bool add(Batches batches);
  /// No more rows will come.
  void finish();
  /// From now on it never asks for a pause, and keeps what does not fit in an unnamed file in `folder`.
  void spill_to(const std::filesystem::path& folder);

  enum class Taken : uint8_t { rows, nothing_yet, end };
  /// Moves the next batches into `bytes`. After `nothing_yet`, `wake` is called once when there is more.
  Taken take(std::string& bytes, std::function<void()> wake);
  /// Shows `visit` all the batches, and keeps them, until it returns false.
  void peek(const std::function<bool(std::string)>& visit) const;
  void on_room(std::function<void()> handler);

  uint64_t rows() const;
  bool is_finished() const;

 private:
  struct Block {
    std::string bytes;
    size_t offset = 0;  // With `spilled_bytes`, its place in the file.
    size_t spilled_bytes = 0;
  };
  std::string read_spilled(const Block& block) const;
  void wake_takers(std::unique_lock<std::mutex>& lock);

  const size_t capacity_bytes_;
  mutable std::mutex mutex_;
  std::deque<Block> blocks_;
  size_t held_bytes_ = 0;
  uint64_t rows_ = 0;
  bool is_paused_ = false;
  bool is_finished_ = false;
  int file_ = -1;
  size_t file_bytes_ = 0;
  std::vector<std::function<void()>> waiting_;
  std::function<void()> on_room_;
};

}  // namespace aques::sql

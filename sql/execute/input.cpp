#include "sql/execute/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "sql/error.hpp"

namespace aques::sql {
namespace {

[[noreturn]] void spill_failed() { throw Error("cannot keep rows on disk: " + std::generic_category().message(errno)); }

/// Calls `transfer`, which is pread or pwrite, until all of `bytes` are done.
template <class Transfer>
void transfer_all(Transfer transfer, int file, std::string& bytes, size_t offset) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = transfer(file, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (count <= 0) spill_failed();
    done += static_cast<size_t>(count);
  }
}

}  // namespace

Input::~Input() {
  if (file_ >= 0) close(file_);
}

bool Input::add(Batches batches) {
  std::unique_lock lock(mutex_);
  rows_ += batches.rows;
  if (file_ >= 0 && held_bytes_ >= capacity_bytes_ && !batches.bytes.empty()) {
    transfer_all(pwrite, file_, batches.bytes, file_bytes_);
    blocks_.push_back({.offset = file_bytes_, .spilled_bytes = batches.bytes.size()});
    file_bytes_ += batches.bytes.size();
  } else if (!batches.bytes.empty()) {
    held_bytes_ += batches.bytes.size();
    blocks_.push_back({std::move(batches.bytes)});
  }
  const bool has_room = file_ >= 0 || held_bytes_ < capacity_bytes_;
  is_paused_ = is_paused_ || !has_room;
  wake_takers(lock);
  return has_room;
}

void Input::finish() {
  std::unique_lock lock(mutex_);
  is_finished_ = true;
  wake_takers(lock);
}

void Input::wake_takers(std::unique_lock<std::mutex>& lock) {
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const auto& wake : waiting) wake();
}

void Input::spill_to(const std::filesystem::path& folder) {
  const std::scoped_lock lock(mutex_);
  if (file_ >= 0) return;
  std::filesystem::create_directories(folder);
  std::string path = folder / "rows-XXXXXX";
  file_ = mkostemp(path.data(), O_CLOEXEC);
  if (file_ < 0) spill_failed();
  unlink(path.c_str());
}

Input::Taken Input::take(std::string& bytes, std::function<void()> wake) {
  std::unique_lock lock(mutex_);
  if (blocks_.empty()) {
    if (is_finished_) return Taken::end;
    waiting_.push_back(std::move(wake));
    return Taken::nothing_yet;
  }
  Block block = std::move(blocks_.front());
  blocks_.pop_front();
  held_bytes_ -= block.bytes.size();
  if (is_paused_ && held_bytes_ < capacity_bytes_) {
    is_paused_ = false;
    if (on_room_) on_room_();
  }
  lock.unlock();
  bytes = block.spilled_bytes > 0 ? read_spilled(block) : std::move(block.bytes);
  return Taken::rows;
}

std::string Input::read_spilled(const Block& block) const {
  std::string bytes(block.spilled_bytes, '\0');
  transfer_all(pread, file_, bytes, block.offset);
  return bytes;
}

void Input::peek(const std::function<bool(std::string)>& visit) const {
  for (size_t next = 0;; ++next) {
    std::unique_lock lock(mutex_);
    if (next >= blocks_.size()) return;
    Block block = blocks_[next];
    lock.unlock();
    if (!visit(block.spilled_bytes > 0 ? read_spilled(block) : std::move(block.bytes))) return;
  }
}

void Input::on_room(std::function<void()> handler) {
  const std::scoped_lock lock(mutex_);
  on_room_ = std::move(handler);
}

uint64_t Input::rows() const {
  const std::scoped_lock lock(mutex_);
  return rows_;
}

bool Input::is_finished() const {
  const std::scoped_lock lock(mutex_);
  return is_finished_;
}

}  // namespace aques::sql

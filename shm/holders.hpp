#pragma once

#include <atomic>
#include <cstdint>

#include "shm/limits.hpp"

namespace aques {

/// A process of a federation, as shared memory records it.
enum class ProcessId : std::uint16_t { none, node };

/// Who holds a page: up to six references, each with its process, in one word. A plain count would be wrong for good
/// once a holder was killed. Here every change is one atomic step, and a dead process's references can be found.
class Holders {
 public:
  bool free() const { return word_.load(std::memory_order_relaxed) == 0; }

  /// Takes the first reference, if there is none.
  bool claim(ProcessId process) {
    std::uint64_t none = 0;
    return free() && word_.compare_exchange_strong(none, static_cast<std::uint64_t>(process));
  }
  /// Adds a reference to a page that the process holds. Returns false if there is no room.
  bool add(ProcessId process) { return move(ProcessId::none, process); }
  /// Drops one reference. Returns false if the process has none.
  bool drop(ProcessId process) { return move(process, ProcessId::none); }

  /// Passes one reference to another process.
  bool move(ProcessId from, ProcessId to) {
    const auto old_cell = static_cast<std::uint64_t>(from);
    const std::uint64_t change = old_cell ^ static_cast<std::uint64_t>(to);
    std::uint64_t word = word_.load(std::memory_order_relaxed);
    for (;;) {
      unsigned shift = 0;
      while (shift < cells * cell_bits && (word >> shift & cell_mask) != old_cell) shift += cell_bits;
      if (shift == cells * cell_bits) return false;
      if (word_.compare_exchange_weak(word, word ^ (change << shift))) return true;
    }
  }

 private:
  static constexpr unsigned cells = 6;
  static constexpr unsigned cell_bits = 10;
  static constexpr std::uint64_t cell_mask = (1U << cell_bits) - 1;
  static_assert(max_processes <= cell_mask);

  std::atomic<std::uint64_t> word_;
};

}  // namespace aques

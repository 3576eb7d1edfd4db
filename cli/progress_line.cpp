#include "cli/progress_line.hpp"

#include <unistd.h>

#include <format>
#include <iostream>

#include "protocols/query_contents.hpp"

namespace aques::cli {
namespace {

constexpr std::chrono::milliseconds first_draw_delay{700};
constexpr std::chrono::milliseconds draw_interval{100};
constexpr std::string_view erase_line = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine()
    : is_open_(::isatty(STDERR_FILENO) != 0),
      started_(std::chrono::steady_clock::now()),
      next_draw_(started_ + first_draw_delay) {}

void ProgressLine::update(const protocols::Progress& progress, uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (!is_open_ || now < next_draw_) return;
  next_draw_ = now + draw_interval;
  is_drawn_ = true;
  std::string line = std::format("{}{:.1f} s", erase_line, std::chrono::duration<double>(now - started_).count());
  if (progress.fragments > 0) {
    line += std::format(", {} of {} fragments done, {:.1f} MB read", progress.fragments_done, progress.fragments,
                        static_cast<double>(progress.bytes_read) / 1e6);
  }
  if (rows > 0) line += std::format(", {} rows", rows);
  std::cerr << line;
}

void ProgressLine::close() {
  const std::scoped_lock lock(mutex_);
  if (is_open_ && is_drawn_) std::cerr << erase_line;
  is_open_ = false;
}

}  // namespace aques::cli

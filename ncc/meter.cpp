#include "ncc/meter.hpp"

#include <algorithm>
#include <utility>

#include "ncc/limits.hpp"

namespace aques {
namespace {

using Seconds = std::chrono::duration<double>;

/// A sample is complete at either of these.
constexpr std::size_t sample_bytes = std::size_t{2} << 20;
constexpr std::chrono::milliseconds sample_time{50};
constexpr std::size_t max_patience = 64;
constexpr std::size_t remembered_round_trips = 64;

constexpr double first_window_bytes = 96 << 10;
constexpr double min_window_bytes = 2 * min_frame_bytes;
/// The queue that a window allows on top of what the line itself holds, to cover a thread that runs late.
constexpr double queue_seconds = 0.04;
constexpr double max_queue_bytes = 1 << 20;

}  // namespace

// The link works on a frame from when it could first be acknowledged, or from when the one before it was.
void LinkMeter::delivered(const Load& load, Clock::time_point sent, Clock::time_point now) {
  busy_ += now - std::min(now, std::max(latest_delivery_, sent + round_trip_));
  latest_delivery_ = now;
  sample_.wire_bytes += load.wire_bytes;
  sample_.content_bytes += load.content_bytes;
  sample_.packing += load.packing;
  delivered_bytes_ += load.wire_bytes;
  busy_since_aging_ = true;
}

void LinkMeter::conclude() {
  if (busy_ == Clock::duration::zero() || (sample_.content_bytes < sample_bytes && busy_ < sample_time)) return;
  const Load sample = std::exchange(sample_, {});
  const Clock::duration busy = std::exchange(busy_, {});
  if (2 * sample.packing > busy) {
    // This has measured the compressor. Only plain frames can show whether the link is the faster of the two.
    if (++doubts_ >= patience_) on_trial_ = true;
    return;
  }
  doubts_ = 0;
  if (std::exchange(on_trial_, false)) {
    rates_.clear();
    patience_ = std::min(2 * patience_, max_patience);
  }
  // The median of three ignores one stall, and follows a change after two samples.
  rates_.push_back(static_cast<double>(sample.wire_bytes) / Seconds(busy).count());
  if (rates_.size() > 3) rates_.pop_front();
  rate_ = rates_.size() < 3 ? rates_.back()
                            : std::clamp(rates_[2], std::min(rates_[0], rates_[1]), std::max(rates_[0], rates_[1]));
  if (rate_ >= slow_link_rate) patience_ = 1;
}

void LinkMeter::note_round_trip(Clock::duration time) {
  shortest_since_aging_ = std::min(shortest_since_aging_, time);
  if (round_trip_ == Clock::duration::zero() || time < round_trip_) round_trip_ = time;
}

void LinkMeter::age() {
  const Clock::duration shortest = std::exchange(shortest_since_aging_, Clock::duration::max());
  const bool busy = std::exchange(busy_since_aging_, false);
  if (shortest == Clock::duration::max()) return;
  round_trips_.push_back(busy ? round_trip_ : shortest);
  if (round_trips_.size() > remembered_round_trips) round_trips_.pop_front();
  round_trip_ = std::ranges::min(round_trips_);
}

std::size_t LinkMeter::window_bytes() const {
  if (rate_ == 0)
    return static_cast<std::size_t>(
        std::min(first_window_bytes + static_cast<double>(delivered_bytes_), max_queue_bytes));
  const double bytes = 2 * rate_ * Seconds(round_trip_).count() + std::min(rate_ * queue_seconds, max_queue_bytes);
  return static_cast<std::size_t>(std::clamp<double>(bytes, min_window_bytes, window_frames * max_frame_bytes));
}

std::size_t LinkMeter::frame_bytes() const {
  return static_cast<std::size_t>(std::clamp<double>(rate_ * queue_seconds / 2, min_frame_bytes, max_frame_bytes));
}

bool LinkMeter::seems_slow() const { return !on_trial_ && rate_ < slow_link_rate; }

}  // namespace aques

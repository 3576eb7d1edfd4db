#pragma once

#include <cstddef>
#include <deque>

#include "dialog/transition.hpp"

namespace aques {

/// Learns what a link carries in one direction, from how long its frames take to be acknowledged, and says how to use
/// it. It reads no clock.
class LinkMeter {
 public:
  /// A frame of a large content. Small messages are not timed: they would measure only the noise in a round trip.
  struct Load {
    std::size_t wire_bytes = 0;
    /// Its size before compression, and how long that took.
    std::size_t content_bytes = 0;
    Clock::duration packing{};
  };

  /// Call for each timed frame that an acknowledgement covers, and then call `conclude`.
  void delivered(const Load& load, Clock::time_point sent, Clock::time_point now);
  void conclude();
  void note_round_trip(Clock::duration time);
  /// Lets old round trips be forgotten. Those of a busy link include its queue, so they replace none.
  void age();

  /// In bytes a second, or zero while it is unknown.
  double rate() const { return rate_; }
  /// The shortest of late, or zero while it is unknown.
  Clock::duration round_trip() const { return round_trip_; }
  /// How much may be unacknowledged: enough to keep the link busy, and so little that nothing waits long behind it.
  std::size_t window_bytes() const;
  std::size_t frame_bytes() const;
  /// Whether to compress. Until the rate is known, a wrong yes costs a few milliseconds, and a wrong no seconds.
  bool seems_slow() const;

 private:
  double rate_ = 0;
  std::deque<double> rates_;
  /// The sample so far, and how long the link has worked on it.
  Load sample_;
  Clock::duration busy_{};
  Clock::time_point latest_delivery_;
  std::size_t delivered_bytes_ = 0;

  /// Samples in a row that compression held up, and how many of them lead to a trial without it.
  std::size_t doubts_ = 0;
  std::size_t patience_ = 1;
  bool on_trial_ = false;

  Clock::duration round_trip_{};
  std::deque<Clock::duration> round_trips_;
  Clock::duration shortest_since_aging_ = Clock::duration::max();
  bool busy_since_aging_ = false;
};

}  // namespace aques

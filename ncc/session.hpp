#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "ncc/meter.hpp"

namespace aques {

/// Frames to one peer and back, in order and exactly once, over paths that may lose frames, as
/// ZeroMQ does when it reconnects. It does no I/O and reads no clock.
///
/// Each side has an epoch, which rises whenever it gives up on the other. A session is a pair of epochs. A frame
/// counts only if it carries its receiver's present epoch, so one that is left over from before never does.
class Session {
 public:
  /// There are two ways to a peer: the connection that we dialled, and the one that it dialled.
  enum Path : std::uint8_t { dialled, accepted };

  /// What a session needs from outside, and tells it.
  class Owner {
   public:
    /// May lose the frame.
    virtual void transmit(Path path, std::string_view frame) = 0;
    /// The next frame that the peer has sent.
    virtual void arrived(std::uint8_t tag, std::string_view payload) = 0;
    virtual void came_up() = 0;
    /// Also called while it is down, when the reason becomes known.
    virtual void went_down(const std::string& reason) = 0;

   protected:
    ~Owner() = default;
  };

  /// `epoch` must be higher than any that this node has used before: take the time of day.
  Session(Owner& owner, std::uint64_t epoch, std::uint32_t version, Clock::duration silence_limit);

  bool up() const { return their_epoch_ != 0; }
  /// Whether it is up, and the window allows another frame.
  bool has_room() const;
  /// Sends a frame, with a tag of the owner's. One with a `load` is acknowledged at once, and shows the link's rate.
  void send(std::uint8_t tag, std::string_view payload, std::optional<LinkMeter::Load> load, Clock::time_point now);
  /// Sends an acknowledgement, if the peer waits for one and no frame has carried it.
  void acknowledge(Clock::time_point now);
  const LinkMeter& meter() const { return meter_; }
  /// The rate that the peer has measured towards this node.
  double rate_in() const { return rate_in_; }

  void receive(Path path, std::string_view frame, Clock::time_point now);
  /// Sends a sign of life on both paths, and ends the session if the peer has been silent for too long.
  void beat(Clock::time_point now);
  /// How often to call `beat`.
  static Clock::duration beat_interval(Clock::duration silence_limit) { return silence_limit / 10; }
  /// When a frame last came by a path.
  Clock::time_point heard(Path path) const { return heard_[path]; }
  /// Ends the session, and tells the peer.
  void end(const std::string& reason);

 private:
  struct Head;
  /// A frame that may have to be sent again.
  struct Unacknowledged {
    std::string frame;
    std::optional<LinkMeter::Load> load;
    Clock::time_point sent;
  };

  Head head(std::uint8_t kind, Clock::time_point now) const;
  void transmit(Path path, const Head& head);
  void note_times(const Head& theirs, Clock::time_point now);
  void reset();
  void resend();
  void release(std::uint64_t count, Clock::time_point now);

  Owner& owner_;
  std::uint64_t my_epoch_;
  std::uint64_t their_epoch_ = 0;
  std::uint32_t version_;
  Clock::duration silence_limit_;
  std::array<Clock::time_point, 2> heard_{};
  Clock::time_point last_valid_;
  /// The path that carries data.
  Path path_ = dialled;

  std::deque<Unacknowledged> unacknowledged_;
  std::size_t unacknowledged_bytes_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  bool owes_acknowledgement_ = false;
  /// Counts resends, so that one loss causes only one.
  std::uint32_t round_ = 0;

  LinkMeter meter_;
  double rate_in_ = 0;
  /// The peer's clock less ours, in microseconds, as its latest frame showed it.
  std::optional<std::uint32_t> clock_offset_;
};

}  // namespace aques

#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "dialog/transition.hpp"

namespace aques {

/// A stream of bytes to one peer and another back, in order and exactly once, over paths that may lose frames, as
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
    /// The next bytes of the stream.
    virtual void arrived(std::string_view bytes) = 0;
    virtual void came_up() = 0;
    /// Also called while it is down, when the reason becomes known.
    virtual void went_down(const std::string& reason) = 0;

   protected:
    ~Owner() = default;
  };

  /// `epoch` must be higher than any that this node has used before: take the time of day.
  Session(Owner& owner, std::uint64_t epoch, std::uint32_t version, Clock::duration silence_limit);

  bool up() const { return their_epoch_ != 0; }
  /// The stream to the peer. Append to it while the session is up, and then call `flush`.
  std::string& output() { return output_; }
  std::size_t backlog_bytes() const { return output_.size() - framed_; }
  /// Sends as much as the window allows, and any acknowledgement that is due.
  void flush();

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
  Head head(std::uint8_t kind) const;
  void transmit(Path path, const Head& head);
  void reset();
  void resend();
  void acknowledge(std::uint64_t count);

  Owner& owner_;
  std::uint64_t my_epoch_;
  std::uint64_t their_epoch_ = 0;
  std::uint32_t version_;
  Clock::duration silence_limit_;
  std::array<Clock::time_point, 2> heard_{};
  Clock::time_point last_valid_;
  /// The path that carries data.
  Path path_ = dialled;

  std::string output_;
  /// How much of the output is already in frames.
  std::size_t framed_ = 0;
  std::deque<std::string> unacknowledged_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t reported_ = 0;
  /// Counts resends, so that one loss causes only one.
  std::uint32_t round_ = 0;
};

}  // namespace aques

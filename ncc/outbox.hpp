#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <functional>
#include <string>

#include "kqml/message.hpp"
#include "ncc/limits.hpp"

namespace aques {

/// The messages that wait for one link, in their wire form. Each lane is a stream of bytes of its own, and the lanes
/// take turns, so a message waits for little but the earlier ones of its own conversation.
///
/// Small messages take the express lane. A large one takes a bulk lane, and its conversation stays in that lane for as
/// long as any of it waits there.
class Outbox {
 public:
  static constexpr std::size_t express = 0;
  static constexpr std::size_t lane_count = 1 + bulk_lanes;

  /// The next bytes of a lane.
  struct Piece {
    std::size_t lane;
    std::string_view bytes;
    bool fewest_bytes;
  };

  void add(const Heading& heading, const Content& content);
  /// Adds a message without content, which leaves after all that its sender has waiting.
  void add_last(const Heading& heading);
  /// Hands out all of the express lane and then one piece of a bulk lane, in pieces of at most `piece_bytes`.
  void take_turn(std::size_t piece_bytes, const std::function<void(const Piece&)>& send);
  /// Gives back the memory of empty lanes.
  void trim();

  std::size_t bytes() const { return bytes_; }

 private:
  /// A message in a bulk lane.
  struct Entry {
    /// Where it ends, counted like `Lane::taken`.
    std::uint64_t end;
    std::uint64_t sender;
    std::uint64_t conversation;
  };
  struct Lane {
    std::string stream;
    /// How much of the stream has left, and how much of the lane ever has.
    std::size_t front = 0;
    std::uint64_t taken = 0;
    /// Where the latest message that wants the fewest bytes ends.
    std::uint64_t fewest_until = 0;
    std::deque<Entry> entries;

    std::size_t bytes() const { return stream.size() - front; }
  };
  /// Where a conversation waits, and how many of its messages do.
  struct Place {
    std::size_t lane;
    std::size_t messages;
  };
  /// A message from `add_last`, and how far each lane must be taken before it.
  struct Deferred {
    Message message;
    std::array<std::uint64_t, lane_count> after;
  };

  void append(Lane& lane, const Heading& heading, const Content& content);
  void take(std::size_t lane, std::size_t piece_bytes, const std::function<void(const Piece&)>& send);
  void release_deferred();

  std::array<Lane, lane_count> lanes_;
  boost::unordered_flat_map<std::uint64_t, Place> places_;
  std::deque<Deferred> deferred_;
  std::size_t turn_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace aques

#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "shm/segment.hpp"

namespace aques {

/// An agent's end of its message buffer element. One thread uses it.
///
/// A send never blocks and never fails for lack of room. What cannot go now waits on the heap, in a lane per
/// receiver, so a receiver that is full holds up nobody else.
class Endpoint {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  Endpoint(std::shared_ptr<Segment> segment, AgentId id);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint() = default;

  /// Writes a message, which leaves at the next `publish`. Throws Failure if it is past a limit.
  void send(const Heading& heading, const Content& content);
  /// Takes over a message that a stopped agent has bequeathed. It keeps its sender, and leaves at a `retry`.
  void inherit(const Message& message) { keep(message, Outcome::no_room); }
  /// Marks the latest message of a conversation that this agent answers as its last. False if that has left.
  bool mark_last(std::string_view receiver, ConversationId conversation);
  /// Puts written messages in the ring. Returns whether there were any.
  bool publish() { return !written_.empty() && push_written(); }
  /// Sends waiting messages for which there is room now. Returns whether there was any.
  bool retry();
  /// When to `retry`, or the end of time if nothing waits. Polling is the one way that a killed process cannot break.
  TimePoint retry_time() const;
  /// Makes the router look at this element.
  void call_router() const { signals_.call_router(slot_of(id_)); }

  /// Whether messages have come.
  bool has_input() const { return element_.to_agent.read_available() > 0; }
  /// Takes up to `limit` messages. Each must go to `consume` before the next call.
  std::span<const BlockOffset> take(std::size_t limit = ring_capacity);
  /// Shows a message to `handle`, in place, and frees it.
  template <class Handle>
  void consume(BlockOffset offset, Handle handle) {
    Block& block = segment_->block(offset);
    handle(segment_->view(block));
    segment_->hand_over(block, ProcessId::none);
  }

  /// Whether any message has yet to leave.
  bool has_output() const { return !written_.empty() || !lanes_.empty(); }
  /// The size of what waits for one receiver, or for all.
  std::size_t backlog_bytes(std::string_view receiver) const;
  std::size_t backlog_bytes() const { return backlog_bytes_; }
  /// For an agent that has stopped: from now on, what waits for a full receiver goes to the facilitator instead.
  void bequeath() { bequeathing_ = true; }
  /// For an agent that has stopped: whether to `retry` still. If nothing leaves for `farewell_limit`, it gives up.
  bool lingers();
  /// Drops what has yet to leave.
  void abandon();

  /// An address without its `@node`, if that is this node.
  std::string_view shortest(std::string_view address) const { return signals_.shortest(address); }
  Doorbell& doorbell() const { return element_.doorbell; }

 private:
  enum class Outcome : std::uint8_t { written, no_room, no_page };

  struct Lane {
    std::deque<Message> messages;
    std::unordered_map<ConversationId, std::size_t> conversations;
    std::size_t bytes = 0;
    Outcome obstacle = Outcome::no_room;
  };

  Outcome write(const Heading& heading, const Content& content, bool may_use_page, AgentId sender);
  Outcome write_kept(const Message& message);
  void keep(Message message, Outcome obstacle);
  Block* free_block();
  Block* spare_block(std::uint64_t receiver);
  bool congested(std::string_view receiver) const;
  bool push_written();

  std::shared_ptr<Segment> segment_;
  AgentId id_;
  Element& element_;
  Signals& signals_;
  std::uint32_t window_;
  std::size_t cursor_ = 0;
  std::size_t laps_ = 0;
  std::vector<BlockOffset> written_;
  std::array<BlockOffset, ring_capacity> taken_;
  std::map<std::uint64_t, Lane> lanes_;
  std::size_t backlog_bytes_ = 0;
  std::chrono::microseconds retry_delay_;
  /// The receiver that each spare block was last written for.
  std::vector<std::uint64_t> spare_receivers_;
  bool bequeathing_ = false;
  std::optional<TimePoint> give_up_time_;
};

}  // namespace aques

#include "shm/endpoint.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "kqml/binary.hpp"

namespace aques {
namespace {

constexpr std::size_t first_window = 8;
constexpr std::size_t laps_before_shrinking = 16;
constexpr std::chrono::microseconds min_retry_delay{50};
constexpr std::chrono::microseconds max_retry_delay{20'000};

// The compiler's own hint asks for a shared copy on x86, unless the whole build targets a recent processor.
void prefetch_to_write(const char* address) {
#if defined(__x86_64__)
  asm("prefetchw %0" : : "m"(*address));
#else
  __builtin_prefetch(address, 1);
#endif
}

std::size_t footprint(const Message& message) { return message.envelope().size() + message.bytes().size(); }

}  // namespace

Endpoint::Endpoint(std::shared_ptr<Segment> segment, AgentId id)
    : segment_(std::move(segment)),
      id_(id),
      element_(segment_->element(slot_of(id))),
      signals_(segment_->signals()),
      window_(first_window),
      retry_delay_(min_retry_delay) {
  if (element_.blocks_touched < window_) element_.blocks_touched = first_window;
}

void Endpoint::send(const Heading& heading, const Content& content) {
  const auto found = lanes_.empty() ? lanes_.end() : lanes_.find(hash_word(heading.receiver));
  Outcome outcome = Outcome::no_room;
  if (found == lanes_.end()) {
    outcome = write(heading, content, true, id_);
  } else if (found->second.obstacle == Outcome::no_page && !heading.flags.notice &&
             !found->second.conversations.contains(heading.conversation)) {
    // Small messages of other conversations pass those that wait for a page. A notice may be about those.
    outcome = write(heading, content, false, id_);
  }
  if (outcome != Outcome::written) keep(Message(heading, content), outcome);
}

void Endpoint::keep(Message message, Outcome obstacle) {
  Lane& lane = lanes_[hash_word(message.receiver())];
  if (lane.messages.empty()) lane.obstacle = obstacle;
  lane.bytes += footprint(message);
  backlog_bytes_ += footprint(message);
  ++lane.conversations[message.conversation()];
  lane.messages.push_back(std::move(message));
}

Endpoint::Outcome Endpoint::write_kept(const Message& message) {
  Heading heading = message.heading();
  if (heading.flags.bequeathed) return write(heading, message, true, message.envelope().sender_id);
  // The NCC takes whatever comes, so a message for another node needs no heir.
  heading.flags.bequeathed = bequeathing_ && !heading.receiver.contains('@');
  return write(heading, message, true, id_);
}

Endpoint::Outcome Endpoint::write(const Heading& heading, const Content& content, bool may_use_page, AgentId sender) {
  const std::size_t head = checked_envelope_bytes(heading, content);
  // A bequest goes no further than the router, which is never full.
  const std::string_view taker = bequeathing_ && heading.flags.bequeathed ? std::string_view() : heading.receiver;
  if (written_.size() >= ring_capacity || congested(taker)) return Outcome::no_room;
  Block* block = free_block();
  if (block == nullptr) block = spare_block(hash_word(taker));
  if (block == nullptr) return Outcome::no_room;

  if (head + content.bytes().size() + content.parameters().size() <= sizeof(Envelope) + sizeof block->rest) {
    block->body_offset = 0;
    write_body(reinterpret_cast<char*>(&block->envelope) + head, content);
  } else {
    block->body_offset = may_use_page ? segment_->place(content, hash_word(taker)) : 0;
    if (block->body_offset == 0) return Outcome::no_page;
  }
  write_envelope(&block->envelope, heading, content, sender);
  block->holder.store(segment_->process(), std::memory_order_relaxed);
  written_.push_back(segment_->offset(*block));
  return Outcome::written;
}

// Blocks come back in about the order that they left, so the next one is nearly always free. The window of blocks in
// use grows only when it is not, and shrinks again, which keeps them in the cache.
Block* Endpoint::free_block() {
  for (std::size_t tries = 0; tries < blocks_per_agent; ++tries) {
    if (cursor_ >= window_) {
      cursor_ = 0;
      if (++laps_ % laps_before_shrinking == 0 && tries == 0)
        window_ = std::max<std::uint32_t>(window_ / 2, first_window);
    }
    const std::size_t at = cursor_++;
    Block& block = element_.blocks[at];
    if (block.holder.load(std::memory_order_acquire) == ProcessId::none) {
      const char* soon = reinterpret_cast<const char*>(&element_.blocks[(at + 4) & (window_ - 1)]);
      for (const std::size_t line : {0, 64, 128}) prefetch_to_write(soon + line);
      return &block;
    }
    if (tries >= 2 && window_ < blocks_per_agent) {
      cursor_ = window_;
      window_ *= 2;
      if (element_.blocks_touched < window_) element_.blocks_touched = window_;
    }
  }
  return nullptr;
}

Block* Endpoint::spare_block(std::uint64_t receiver) {
  spare_receivers_.resize(spare_blocks);
  element_.blocks_touched = blocks_per_agent + spare_blocks;
  const std::span spares = std::span(element_.blocks).last(spare_blocks);
  std::size_t held = 0;
  std::size_t chosen = spare_blocks;
  for (std::size_t i = 0; i < spare_blocks; ++i) {
    if (spares[i].holder.load(std::memory_order_acquire) == ProcessId::none) {
      chosen = std::min(chosen, i);
    } else if (spare_receivers_[i] == receiver && ++held == spare_block_share) {
      return nullptr;
    }
  }
  if (chosen == spare_blocks) return nullptr;
  spare_receivers_[chosen] = receiver;
  return &spares[chosen];
}

bool Endpoint::congested(std::string_view receiver) const {
  std::uint64_t mask = signals_.congested_mask.load(std::memory_order_relaxed);
  if (mask == 0) return false;
  const std::uint64_t name = hash_word(receiver);
  for (; mask != 0; mask &= mask - 1) {
    if (signals_.congested[std::countr_zero(mask)].load(std::memory_order_relaxed) == name) return true;
  }
  return false;
}

bool Endpoint::mark_last(std::string_view receiver, ConversationId conversation) {
  const auto is_it = [&](const Envelope& envelope) {
    return envelope.conversation == conversation && envelope.flags.answers &&
           same_bytes(envelope.name(Envelope::receiver), receiver);
  };
  const auto found = lanes_.empty() ? lanes_.end() : lanes_.find(hash_word(receiver));
  if (found != lanes_.end() && found->second.conversations.contains(conversation)) {
    Message& latest = found->second.messages.back();
    if (!is_it(latest.envelope())) return false;
    Heading heading = latest.heading();
    heading.flags.last = true;
    latest = Message(heading, latest);
    return true;
  }
  for (const BlockOffset offset : written_ | std::views::reverse) {
    Envelope& envelope = segment_->block(offset).envelope;
    if (is_it(envelope)) return envelope.flags.last = true;
  }
  return false;
}

bool Endpoint::push_written() {
  if (written_.size() == 1) {
    if (!element_.to_router.push(written_.front())) return false;
    written_.clear();
    return true;
  }
  const std::size_t pushed = element_.to_router.push(written_.data(), written_.size());
  written_.erase(written_.begin(), written_.begin() + static_cast<std::ptrdiff_t>(pushed));
  return pushed > 0;
}

bool Endpoint::retry() {
  bool moved = publish();
  if (!has_output()) return moved;
  for (auto entry = lanes_.begin(); entry != lanes_.end();) {
    Lane& lane = entry->second;
    while (!lane.messages.empty()) {
      const Message& message = lane.messages.front();
      lane.obstacle = write_kept(message);
      if (lane.obstacle != Outcome::written) break;
      moved = true;
      lane.bytes -= footprint(message);
      backlog_bytes_ -= footprint(message);
      if (--lane.conversations[message.conversation()] == 0) lane.conversations.erase(message.conversation());
      lane.messages.pop_front();
    }
    entry = lane.messages.empty() ? lanes_.erase(entry) : std::next(entry);
  }
  publish();
  if (moved) give_up_time_.reset();
  retry_delay_ = moved ? min_retry_delay : std::min(retry_delay_ * 5 / 4, max_retry_delay);
  return moved;
}

Endpoint::TimePoint Endpoint::retry_time() const {
  return has_output() ? std::chrono::steady_clock::now() + retry_delay_ : TimePoint::max();
}

std::span<const BlockOffset> Endpoint::take(std::size_t limit) {
  const std::size_t count = std::min(limit, element_.to_agent.read_available());
  if (count == 0) return {};
  count == 1 ? void(element_.to_agent.pop(taken_[0])) : void(element_.to_agent.pop(taken_.data(), count));
  for (const BlockOffset offset : std::span(taken_).first(count)) {
    const char* block = reinterpret_cast<const char*>(&segment_->block(offset));
    prefetch_to_write(block);
    __builtin_prefetch(block + 64);
    __builtin_prefetch(block + 128);
  }
  // With the router's fence, either it sees this room or we see its flag. A ring is never emptied of a congestion one
  // message at a time, except in a fixture, which has no other thread.
  if (count > 1) std::atomic_thread_fence(std::memory_order_seq_cst);
  if (element_.congested.load(std::memory_order_relaxed)) call_router();
  return {taken_.data(), count};
}

std::size_t Endpoint::backlog_bytes(std::string_view receiver) const {
  const auto found = lanes_.find(hash_word(receiver));
  return found == lanes_.end() ? 0 : found->second.bytes;
}

bool Endpoint::lingers() {
  const TimePoint now = std::chrono::steady_clock::now();
  if (!give_up_time_) give_up_time_ = now + farewell_limit;
  return has_output() && now < *give_up_time_;
}

void Endpoint::abandon() {
  for (const BlockOffset offset : written_) segment_->hand_over(segment_->block(offset), ProcessId::none);
  written_.clear();
  lanes_.clear();
  backlog_bytes_ = 0;
}

}  // namespace aques

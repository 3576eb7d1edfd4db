#pragma once

#include <boost/interprocess/mapped_region.hpp>
#include <memory>

#include "kqml/message.hpp"
#include "shm/element.hpp"

namespace aques {

/// Changes whenever the layout of shared memory, or what is said at a node's door, does.
inline constexpr std::uint32_t segment_version = 2;

/// What agents and the router tell each other outside the rings.
struct Signals {
  Doorbell router;
  /// One bit per element that needs the router, so that idle agents cost it nothing.
  alignas(64) std::array<std::atomic<std::uint64_t>, max_agents / 64> pending;
  /// The hashed names of receivers that are full, and a bit for each entry in use.
  alignas(64) std::atomic<std::uint64_t> congested_mask;
  std::array<std::atomic<std::uint64_t>, max_congested> congested;
  /// The hashed name of this node, or zero.
  std::atomic<std::uint64_t> node_name;

  /// An address without its `@node`, if that is this node.
  std::string_view shortest(std::string_view address) const {
    const std::size_t at = address.find('@');
    if (at == std::string_view::npos) return address;
    return hash_word(address.substr(at + 1)) == node_name.load(std::memory_order_relaxed) ? address.substr(0, at)
                                                                                          : address;
  }

  /// Makes the router look at an element.
  void call_router(std::size_t slot) {
    pending[slot / 64].fetch_or(std::uint64_t{1} << slot % 64);
    router.ring();
  }
};

/// One process's view of a federation's shared memory. The layout is fixed, and all zeros is its empty state, so it
/// needs no lock and no setting up, and takes memory only where it is used. It has no name, and so ends with the last
/// process that maps it.
class Segment final : public Lender, public std::enable_shared_from_this<Segment> {
 public:
  /// Makes a new segment, for the node's own process.
  Segment();
  /// Maps a node's segment. The node takes back what this process holds when `connection` closes, so that stays open
  /// for as long as any message here points into the segment.
  Segment(Descriptor memory, ProcessId process, Descriptor connection);

  int memory() const { return memory_.get(); }
  int connection() const { return connection_.get(); }
  ProcessId process() const { return process_; }
  Signals& signals() const { return *reinterpret_cast<Signals*>(base_); }
  Element& element(std::size_t slot) const { return elements_[slot]; }
  /// Empties an element's rings for a new agent. Blocks that others still hold come back as usual.
  void reset(std::size_t slot) const;

  Block& block(BlockOffset offset) const { return *reinterpret_cast<Block*>(base_ + std::size_t(offset) * 64); }
  BlockOffset offset(const Block& block) const {
    return BlockOffset((reinterpret_cast<const char*>(&block) - base_) / 64);
  }
  /// The message in a block, in place.
  Message view(const Block& block) {
    if (block.body_offset != 0) return {block.envelope, base_ + block.body_offset, this};
    return {block.envelope, reinterpret_cast<const char*>(&block.envelope) + block.envelope.size()};
  }
  /// Passes a block, and its page, from the process that holds it to another. To `none` frees it.
  void hand_over(Block& block, ProcessId to) const {
    if (block.body_offset != 0) holders(block.body_offset).move(block.holder.load(std::memory_order_relaxed), to);
    block.holder.store(to, std::memory_order_release);
  }

  /// Puts a content in a page, or takes one more reference to the page that it is in. Returns where it lies, or zero
  /// if the sender must wait for a page. `receiver` is a hashed name.
  std::uint64_t place(const Content& content, std::uint64_t receiver);
  std::shared_ptr<const void> lend(const char* content) override;

  /// Frees all that a dead process held. Only the first `slots` elements have been used.
  void reclaim(ProcessId process, std::size_t slots) const;
  /// Counts the blocks and pages that are held.
  std::size_t in_use(std::size_t slots) const;
  /// Whether pages were written since the last `trim`.
  bool needs_trim() const;
  /// Gives the memory of free pages back to the system.
  void trim() const;

 private:
  struct PageTable;
  PageTable& pages() const;
  Holders& holders(std::uint64_t offset) const;
  std::uint64_t claim_page(std::size_t bytes, std::uint64_t receiver);
  /// Where the address lies in the segment if that is in a page that receivers may keep, and otherwise zero.
  std::uint64_t keepable_offset(const char* address) const;

  Descriptor memory_;
  Descriptor connection_;
  ProcessId process_;
  boost::interprocess::mapped_region region_;
  char* base_;
  Element* elements_;
};

}  // namespace aques

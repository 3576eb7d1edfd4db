#pragma once

#include <boost/lockfree/spsc_queue.hpp>

#include "kqml/envelope.hpp"
#include "shm/doorbell.hpp"
#include "shm/holders.hpp"

namespace aques {

/// Which element an agent uses. The rest of its id counts the agents that used the element before.
constexpr std::size_t slot_of(AgentId agent) { return static_cast<std::size_t>(agent) % max_agents; }

/// Where a block lies in the segment, in cache lines. This is all that a ring carries.
enum class BlockOffset : std::uint32_t {};

/// One message. Its sender takes it when no process holds it, and its receiver frees it by a single store.
struct alignas(64) Block {
  std::atomic<ProcessId> holder;
  /// Where the content lies in the segment, or zero if it follows the names.
  std::uint64_t body_offset;
  Envelope envelope;
  std::array<char, block_bytes - 16 - sizeof(Envelope)> rest;
};
static_assert(sizeof(Block) == block_bytes && 16 + max_envelope_bytes <= block_bytes);

using Ring = boost::lockfree::spsc_queue<BlockOffset, boost::lockfree::capacity<ring_capacity>>;

/// The paper's message buffer element: one agent's two queues, and the blocks that it writes its messages in.
struct alignas(4096) Element {
  Doorbell doorbell;
  /// The router has parked messages for this agent, and wants to hear when there is room.
  alignas(64) std::atomic<bool> congested;
  /// How many of the blocks have ever been used. The others have never been touched.
  std::atomic<std::uint32_t> blocks_touched;
  alignas(64) Ring to_router;
  alignas(64) Ring to_agent;
  std::array<Block, blocks_per_agent + spare_blocks> blocks;
};

}  // namespace aques

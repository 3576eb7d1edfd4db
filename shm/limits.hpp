#pragma once

#include <array>
#include <chrono>
#include <cstddef>

#include "kqml/limits.hpp"

namespace aques {

/// The most agents in one federation, and so the number of message buffer elements.
inline constexpr std::size_t max_agents = 1024;
/// The most processes in one federation, the node's own among them.
inline constexpr std::size_t max_processes = 1023;
/// The messages that each of an element's two rings holds.
inline constexpr std::size_t ring_capacity = 512;
/// The size of a block: an envelope, and the content too where that fits.
inline constexpr std::size_t block_bytes = 576;
/// Each agent's own blocks. Large contents never use them up, so control messages always pass.
inline constexpr std::size_t blocks_per_agent = 4096;
/// Further blocks, for when stalled receivers hold all of those, and how many of them one receiver may hold.
inline constexpr std::size_t spare_blocks = 1024;
inline constexpr std::size_t spare_block_share = 16;
/// The most full receivers that senders are told to wait for. Messages to others are parked by the router.
inline constexpr std::size_t max_congested = 64;

/// Contents too large for a block lie in pages of a few sizes, which all agents share. A page takes memory only as
/// far as it is written. Receivers may keep the first `keepable` pages of a size. The others only carry contents on
/// their way, and only `share` of them may be on their way to one receiver, so one that stalls holds up nobody else.
struct PageClass {
  std::size_t bytes;
  std::size_t count;
  std::size_t keepable;
  std::size_t share;
};
inline constexpr std::array<PageClass, 4> page_classes{{
    {.bytes = std::size_t{4} << 10, .count = 2048, .keepable = 512, .share = 64},
    {.bytes = std::size_t{64} << 10, .count = 1024, .keepable = 256, .share = 32},
    {.bytes = std::size_t{1088} << 10, .count = 384, .keepable = 128, .share = 8},
    {.bytes = max_content_bytes, .count = 16, .keepable = 2, .share = 1},
}};

/// How long a stopped agent tries to hand over what it has yet to send, to a router that takes none of it.
inline constexpr std::chrono::seconds farewell_limit{5};
/// How long a waiting thread looks for work before it sleeps.
inline constexpr std::chrono::microseconds spin_time{30};
/// How long the router is idle before free pages go back to the system.
inline constexpr std::chrono::seconds trim_delay{2};

}  // namespace aques

#pragma once

#include <cstddef>

namespace aques {

/// The most that one frame carries, so that even a slow link shows signs of life while a large content crosses it.
inline constexpr std::size_t max_frame_bytes = std::size_t{64} << 10;
/// The most frames that are sent and not yet acknowledged.
inline constexpr std::size_t window_frames = 256;
/// The most that waits for one peer, or from peers for one local agent. Past it, the link's session ends.
inline constexpr std::size_t max_link_backlog_bytes = std::size_t{256} << 20;
/// The most clients of the text port.
inline constexpr std::size_t max_text_clients = 256;
/// The most that waits for a text client that does not read. Past it, the client is disconnected.
inline constexpr std::size_t max_text_backlog_bytes = std::size_t{32} << 20;

}  // namespace aques

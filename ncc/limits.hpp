#pragma once

#include <chrono>
#include <cstddef>

namespace aques {

/// The least and the most content that a frame is cut to. A slow link gets small frames, so that it shows signs of
/// life while a large content crosses it.
inline constexpr std::size_t min_frame_bytes = std::size_t{16} << 10;
inline constexpr std::size_t max_frame_bytes = std::size_t{64} << 10;
/// The most frames that are sent and not yet acknowledged.
inline constexpr std::size_t window_frames = 256;
/// How many conversations' large contents take turns on a link. More wait behind one of those.
inline constexpr std::size_t bulk_lanes = 16;
/// A link that carries less than this many bytes a second is slow, and worth compressing for.
inline constexpr double slow_link_rate = 50e6;
/// How long a stopping node goes on sending what waits for its peers.
inline constexpr std::chrono::seconds link_farewell_limit{1};
/// The most that waits for one peer, or from peers for one local agent. Past it, the link's session ends.
inline constexpr std::size_t max_link_backlog_bytes = std::size_t{256} << 20;
/// The most clients of the text port.
inline constexpr std::size_t max_text_clients = 256;
/// The most that a text client may have waiting for one receiver. Past it, its messages get `sorry`.
inline constexpr std::size_t max_text_backlog_bytes = std::size_t{32} << 20;
/// With this much that a text client has yet to read, its senders are told to wait.
inline constexpr std::size_t text_output_pause_bytes = std::size_t{256} << 10;
/// With this much, which only what was already on its way can bring, it is disconnected.
inline constexpr std::size_t max_text_output_bytes = std::size_t{256} << 20;
/// How long a text client that has closed its sending side waits for replies from other text clients.
inline constexpr std::chrono::seconds text_reply_limit{30};
/// The most conversations that one text client has open.
inline constexpr std::size_t max_text_dialogs = 10'000;
/// How long a text client may refuse to read before it is disconnected.
inline constexpr std::chrono::seconds text_stall_limit{30};

}  // namespace aques

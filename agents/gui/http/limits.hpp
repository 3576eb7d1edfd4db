#pragma once

#include <chrono>
#include <cstddef>

namespace aques::http {

/// Each has a thread. A further one takes the place of the one that has waited longest for a request.
inline constexpr size_t max_connections = 256;
/// For a whole request to arrive, however steadily it trickles in.
inline constexpr std::chrono::seconds request_time{30};
/// For a connection to send something, and for a client to take more of an answer.
inline constexpr std::chrono::seconds idle_time{5}, stall_time{60};
inline constexpr size_t max_body_bytes = size_t{10} << 20;
inline constexpr size_t max_login_bytes = size_t{8} << 10;
inline constexpr size_t max_body_fields = 16;

/// A session ends when it has not been used for so long, and the administrator's link at that age.
inline constexpr std::chrono::hours session_time{24};
inline constexpr size_t max_sessions_of_user = 64;
inline constexpr std::chrono::seconds download_link_time{60};

inline constexpr size_t usual_rows = 1000, max_rows = 100'000;
/// An answer with rows ends at the row that takes it past this.
inline constexpr size_t max_rows_bytes = size_t{8} << 20;
inline constexpr size_t usual_listed_results = 200;

inline constexpr size_t max_recordings_of_user = 8;
inline constexpr size_t max_recorded_messages = 1000;
inline constexpr std::chrono::seconds recording_time{60};

}  // namespace aques::http

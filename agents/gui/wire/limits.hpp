#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace aques::wire {

/// Connections that have not logged in yet, beside those that have.
inline constexpr size_t max_pending_logins = 256;
inline constexpr std::chrono::seconds login_timeout{30};
/// The most that a message may hold before the login, and after it.
inline constexpr size_t max_login_message_bytes = 10'000;
inline constexpr size_t max_message_bytes = size_t{16} << 20;

/// What one session may hold.
inline constexpr size_t max_statements = 10'000;
inline constexpr size_t max_statement_bytes = size_t{64} << 20;
inline constexpr size_t max_portals = 256;
inline constexpr size_t max_savepoints = 1000;
inline constexpr size_t max_variables = 128;
inline constexpr size_t max_variable_bytes = 1000;
inline constexpr size_t max_parameters = 65'535;

/// An open cursor holds its sources' connections. After so long without a fetch, its rows move to disk, up to so many
/// bytes for one session, and only while the disk has as many free.
inline constexpr std::chrono::seconds cursor_patience{2};
inline constexpr uint64_t max_spool_bytes = uint64_t{1} << 30;

/// Output is sent once there is so much.
inline constexpr size_t flush_bytes = size_t{64} << 10;
/// A session that waits for the node looks so often whether its client is still there.
inline constexpr std::chrono::milliseconds watch_interval{50};

}  // namespace aques::wire

#pragma once

namespace aques::cli {

/// Sends the log to standard error: warnings, and with `routine_events` also such things as links coming up.
/// The environment variable AQUES_LOG can name another level.
void start_log(bool routine_events);

}  // namespace aques::cli

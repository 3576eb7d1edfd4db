#include "cli/log.hpp"

#include <spdlog/async.h>
#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace aques::cli {

void start_log(bool routine_events) {
  // A node logs from the router's thread, which must not wait for whoever reads the log.
  using Sink = spdlog::sinks::stderr_sink_mt;
  spdlog::set_default_logger(routine_events ? spdlog::create_async_nb<Sink>("node") : spdlog::create<Sink>("command"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S %l: %v");
  spdlog::set_level(routine_events ? spdlog::level::info : spdlog::level::warn);
  spdlog::cfg::load_env_levels("AQUES_LOG");
}

}  // namespace aques::cli

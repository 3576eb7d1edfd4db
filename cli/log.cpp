#include "cli/log.hpp"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace aques::cli {

void start_log(bool routine_events) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S %l: %v");
  spdlog::set_level(routine_events ? spdlog::level::info : spdlog::level::warn);
  spdlog::cfg::load_env_levels("AQUES_LOG");
}

}  // namespace aques::cli

#include "router/log.hpp"

#include <spdlog/spdlog.h>

namespace aques {

void log_debug(std::string_view text) { spdlog::debug(text); }
void log_info(std::string_view text) { spdlog::info(text); }
void log_warning(std::string_view text) { spdlog::warn(text); }

}  // namespace aques

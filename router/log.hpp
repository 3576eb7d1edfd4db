#pragma once

#include <string_view>

namespace aques {

/// Write to spdlog's default logger, without its headers.
void log_debug(std::string_view text);
void log_info(std::string_view text);
void log_warning(std::string_view text);

}  // namespace aques

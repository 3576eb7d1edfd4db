#pragma once

#include <span>
#include <string_view>

namespace aques::http {

/// One file of the console's page.
struct Asset {
  std::string_view path;
  std::string_view media_type;
  std::string_view bytes;
};

/// The files that web/bundle.js has built into the program.
std::span<const Asset> assets();

}  // namespace aques::http

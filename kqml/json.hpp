#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace aques {

/// Parses JSON that may come from outside. Throws Failure if it is malformed or nested past `max_nesting`.
nlohmann::json parse_json(std::string_view text);
/// Writes JSON for people to read: bytes that are not UTF-8 are replaced, where a content would refuse them.
std::string dump_leniently(const nlohmann::json& json);

}  // namespace aques

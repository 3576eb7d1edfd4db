// All of kqml/ that needs nlohmann's full header, which is slow to compile.

#include "kqml/json.hpp"

#include <nlohmann/json.hpp>

#include "kqml/message.hpp"

namespace aques {
namespace {

// Copying and writing a JSON value recurse, so its depth must be known before it is built.
bool nests_too_deep(std::string_view text) {
  if (text.size() <= max_nesting) return false;
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && depth <= max_nesting; ++i) {
    const char c = text[i];
    if (in_string && c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == '[' || c == '{') ++depth;
    if ((c == ']' || c == '}') && depth > 0) --depth;
  }
  return depth > max_nesting;
}

}  // namespace

nlohmann::json parse_json(std::string_view text) {
  if (nests_too_deep(text)) throw Failure("the content is nested deeper than " + std::to_string(max_nesting));
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& problem) {
    throw Failure("the content is not JSON: it goes wrong at byte " + std::to_string(problem.byte));
  }
}

std::string dump_leniently(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

nlohmann::json Message::json() const { return parse_json(bytes()); }

struct Failure::Extras {
  std::string hint;
  nlohmann::json details;
};

Failure::Failure(const std::string& message, std::string hint)
    : Failure(message, std::move(hint), nlohmann::json::object()) {}

Failure::Failure(const std::string& message, std::string hint, const nlohmann::json& details)
    : std::runtime_error(message),
      extras_(std::make_shared<Extras>(std::move(hint), details.is_object() ? details : nlohmann::json::object())) {}

Failure Failure::gone(const std::string& message, std::string hint) {
  return {message, std::move(hint), {{"gone", true}}};
}

Failure Failure::current() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::exception& problem) {
    return Failure(problem.what());
  } catch (...) {
    return Failure("an exception of unknown type");
  }
}

Failure Failure::parse(std::string_view content) {
  auto json = nests_too_deep(content) ? nlohmann::json() : nlohmann::json::parse(content, nullptr, false);
  if (json.is_string()) return Failure(json.get<std::string>());
  if (!json.is_object() || !json["message"].is_string()) {
    return Failure(content.empty() ? "no reason was given" : std::string(content));
  }
  const std::string message = json["message"];
  std::string hint = json["hint"].is_string() ? json["hint"].get<std::string>() : "";
  json.erase("message");
  json.erase("hint");
  return {message, std::move(hint), json};
}

const std::string& Failure::hint() const { return extras_->hint; }

const nlohmann::json& Failure::details() const { return extras_->details; }

std::string Failure::dump() const {
  nlohmann::json json = details();
  json["message"] = what();
  if (!hint().empty()) json["hint"] = hint();
  return dump_leniently(json);
}

}  // namespace aques

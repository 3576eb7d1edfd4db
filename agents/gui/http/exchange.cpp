#include "agents/gui/http/exchange.hpp"

#include <charconv>
#include <format>
#include <nlohmann/json.hpp>
#include <tuple>

#include "agents/gui/http/limits.hpp"
#include "kqml/json.hpp"

namespace aques::http {

std::string Request::text(const std::string& parameter) const {
  const auto found = parameters.find(parameter);
  return found == parameters.end() ? "" : found->second;
}

uint64_t Request::number(const std::string& parameter, uint64_t usual, uint64_t most) const {
  if (!parameters.contains(parameter)) return usual;
  const std::string digits = text(parameter);
  uint64_t value = 0;
  const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (problem != std::errc() || end != digits.data() + digits.size() || value > most) {
    throw Failure(std::format("\"{}\" must be a whole number from 0 to {}", parameter, most));
  }
  return value;
}

nlohmann::json Request::json(size_t max_bytes) const {
  using Event = nlohmann::json::parse_event_t;
  size_t fields = 0;
  const auto check = [&](int depth, Event event, const nlohmann::json& /*value*/) {
    const bool is_nested = event == Event::array_start || (event == Event::object_start && depth > 0);
    if (is_nested || (event == Event::value && depth == 0) || (event == Event::key && ++fields > max_body_fields)) {
      throw Failure("the body must be a JSON object with a few plain fields");
    }
    return true;
  };
  try {
    return nlohmann::json::parse(read_body(max_bytes), check);
  } catch (const nlohmann::json::parse_error& problem) {
    throw Failure(std::format("the body is not valid JSON in UTF-8, at byte {}", problem.byte));
  }
}

void check_encoding(const Request& request) try {
  std::ignore = nlohmann::json::array({request.id, request.parameters}).dump();
} catch (const nlohmann::json::type_error&) {
  throw Failure("the URL is not UTF-8");
}

std::string text_field(const nlohmann::json& body, const std::string& name) {
  const auto found = body.find(name);
  if (found == body.end() || !found->is_string()) throw Failure("the body needs a string \"" + name + "\"");
  return *found;
}

Response json_response(const nlohmann::json& content, Status status) {
  return {.status = status, .body = dump_leniently(content) + '\n'};
}

Response error_response(const Failure& failure, Status status) {
  return json_response({{"error", nlohmann::json::parse(failure.dump())}}, status);
}

}  // namespace aques::http

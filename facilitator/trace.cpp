#include "facilitator/trace.hpp"

#include <algorithm>
#include <format>
#include <functional>
#include <nlohmann/json.hpp>

#include "kqml/message.hpp"

namespace aques {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

std::string_view cut(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xc0) == 0x80) --limit;
  return text.substr(0, limit);
}

// Outsiders choose some of what a trace shows, and must not steer the terminal with it.
std::string one_line(std::string text) {
  std::ranges::replace_if(text, is_control, ' ');
  return text;
}

// Mermaid gives most punctuation a meaning, and has no quoting for participants.
std::string mermaid_word(std::string text, std::string_view allowed) {
  const auto plain = [&](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || allowed.contains(c); };
  std::ranges::replace_if(text, std::not_fn(plain), '_');
  return text;
}

}  // namespace

TraceEvent TraceEvent::of(const Message& message) {
  std::string_view content = cut(message.bytes(), max_traced_content_bytes);
  if (std::ranges::any_of(content, [](char c) { return is_control(c) && (c < '\t' || c > '\r'); })) content = {};
  return {.time = std::chrono::system_clock::now(),
          .performative = std::string(message.performative().name()),
          .sender = std::string(message.sender()),
          .receiver = std::string(message.receiver()),
          .protocol = std::string(message.protocol()),
          .conversation = std::to_underlying(message.conversation()),
          .principal = to_string(message.principal()),
          .language = std::string(message.language()),
          .content = std::string(content),
          .content_bytes = message.bytes().size(),
          .mark = message.envelope().principal_mark,
          .ends_answer = message.envelope().flags.answers && message.envelope().flags.last};
}

TraceEvent TraceEvent::parse(const Message& message) { return message.content<TraceEvent>(); }

std::string TraceEvent::dialog_label() const {
  return conversation == 0 ? "" : std::format("{:06x}", (conversation * 0x9e3779b97f4a7c15) >> 40);
}

std::string to_text(const TraceEvent& event, std::size_t content_width) {
  std::string text = std::format("({} :sender {} :receiver {}", event.performative, event.sender, event.receiver);
  if (!event.protocol.empty()) text += " :protocol " + event.protocol;
  if (event.conversation != 0) text += " :dialog " + event.dialog_label();
  if (event.content_bytes > 0) {
    const std::string_view shown = cut(event.content, content_width);
    const bool whole = shown.size() == event.content_bytes;
    if (!event.language.empty() && event.language != json_language) text += " :language " + event.language;
    if (!shown.empty()) text += std::format(" :content {}{}", shown, whole ? "" : "…");
    if (!whole) text += std::format(" :bytes {}", event.content_bytes);
  }
  return one_line(text + ")");
}

std::string to_mermaid(const TraceEvent& event) {
  const std::string protocol = event.protocol.empty() ? "" : " " + event.protocol;
  return std::format("  {}->>{}: {}", mermaid_word(event.sender, "."), mermaid_word(event.receiver, "."),
                     mermaid_word(event.performative + protocol, " -"));
}

void to_json(nlohmann::json& json, const TraceEvent& event) {
  json = {{"time_ns", std::chrono::nanoseconds(event.time.time_since_epoch()).count()},
          {"performative", event.performative},
          {"sender", event.sender},
          {"receiver", event.receiver},
          {"protocol", event.protocol},
          {"conversation", event.conversation},
          {"principal", event.principal},
          {"language", event.language},
          {"content", event.content},
          {"content_bytes", event.content_bytes}};
}

void from_json(const nlohmann::json& json, TraceEvent& event) {
  event = {std::chrono::system_clock::time_point(std::chrono::nanoseconds(json.at("time_ns").get<std::int64_t>())),
           json.at("performative"),
           json.at("sender"),
           json.at("receiver"),
           json.at("protocol"),
           json.at("conversation"),
           json.at("principal"),
           json.at("language"),
           json.at("content"),
           json.at("content_bytes")};
}

}  // namespace aques

#pragma once

#include <chrono>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace aques {

class Message;

/// `ask(facilitator_name, trace_protocol, subscribe)` brings a `ready`, then a `tell` with a TraceEvent per message,
/// until `discard` is answered with `eos`.
inline constexpr std::string_view trace_protocol = "trace";

/// How much of a content a trace keeps.
inline constexpr std::size_t max_traced_content_bytes = 4096;

/// One message, as the router saw it pass.
struct TraceEvent {
  std::chrono::system_clock::time_point time;
  std::string performative;
  std::string sender;
  std::string receiver;
  std::string protocol;
  /// Zero for a message that wants no reply.
  std::uint64_t conversation = 0;
  std::string principal;
  std::string language;
  /// The content's start, or empty if it is not text.
  std::string content;
  std::size_t content_bytes = 0;
  /// The principal's mark, and whether the message is the last of an answer. Only the node's own process sees them.
  std::uint16_t mark = 0;
  bool ends_answer = false;

  /// The conversation in six hexadecimal digits, or empty.
  std::string dialog_label() const;
  /// Reads the `tell` of a trace.
  static TraceEvent parse(const Message& message);
  /// Describes a message that passes now.
  static TraceEvent of(const Message& message);
};

/// One line of KQML, with the content cut to `content_width` bytes.
std::string to_text(const TraceEvent& event, std::size_t content_width = 80);
/// One arrow of a Mermaid `sequenceDiagram`.
std::string to_mermaid(const TraceEvent& event);

void to_json(nlohmann::json& json, const TraceEvent& event);
void from_json(const nlohmann::json& json, TraceEvent& event);

}  // namespace aques

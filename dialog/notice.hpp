#pragma once

#include <string>

#include "kqml/message.hpp"

namespace aques {

/// Tells a dialog manager that partners have gone. Its content is a Departure.
inline constexpr Performative gone_notice{"gone"};
/// Tells a dialog manager to put a child's question to other agents instead. Its content is a KQML list of the
/// question and their names.
inline constexpr Performative redirect_notice{"redirect"};

/// How the `sorry` ends that stands for an agent's silence.
inline constexpr std::string_view no_answer_text = "ended the dialog without an answer";

/// The failure for more than an agent may have waiting for another.
inline Failure fallen_behind(std::string_view agent) {
  return Failure("agent \"" + std::string(agent) + "\" has fallen too far behind");
}

/// Who has gone.
struct Departure {
  /// An agent's address, `@node` for all of a node's agents, `@` for all remote agents, or empty for everyone.
  std::string address;
  /// Tells a local agent from a later one of the same name.
  AgentId id = AgentId::none;
  /// The latest conversation that the notice's receiver had opened, as far as was known. Later ones find a later
  /// agent of that name, or get `sorry` by themselves.
  ConversationId latest = ConversationId::none;
  std::string reason;

  std::string dump() const;
  /// Throws Failure if the text is not from `dump`.
  static Departure parse(std::string_view text);
};

/// The heading of a notice from the runtime to an agent's dialog manager.
inline Heading notice_heading(Performative performative, std::string_view sender, std::string_view receiver) {
  return {.performative = performative, .sender = sender, .receiver = receiver, .flags = {.notice = true}};
}

/// The heading of a `sorry` for an opening message that cannot be delivered, as if from its receiver.
inline Heading bounce_heading(const Message& message) {
  Heading heading = message.heading();
  heading.performative = sorry;
  std::swap(heading.sender, heading.receiver);
  heading.protocol = {};
  heading.flags = {.answers = true, .last = true};
  heading.receiver_id = message.envelope().sender_id;
  return heading;
}

/// Whether the message opens a conversation in which its sender listens.
inline bool awaits_answer(const Message& message) {
  return message.envelope().flags.opens && !message.envelope().flags.last;
}

}  // namespace aques

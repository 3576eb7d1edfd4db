#pragma once

#include <cstring>
#include <new>
#include <string>

#include "kqml/message.hpp"

namespace aques {

/// Throws the Failure that names the part of a message that is past its limit.
[[noreturn]] void refuse_oversized(const Heading& heading, const Content& content);

/// The size of a message's envelope with its names. Throws Failure if any part of the message is past its limit.
inline std::size_t checked_envelope_bytes(const Heading& heading, const Content& content) {
  static_assert(max_word_bytes == 63 && max_address_bytes == 127, "sizes are compared after a bitwise or");
  const std::size_t verb = heading.performative.name().size();
  const std::size_t language = content.language().size();
  if ((verb | language | heading.protocol.size() | heading.principal_name.size()) > max_word_bytes ||
      (heading.sender.size() | heading.receiver.size()) > max_address_bytes ||
      content.bytes().size() + content.parameters().size() > max_content_bytes) {
    refuse_oversized(heading, content);
  }
  return sizeof(Envelope) + verb + language + heading.protocol.size() + heading.principal_name.size() +
         heading.sender.size() + heading.receiver.size();
}

/// Copies bytes and returns their end. Names are so short that a call to memcpy would be most of the cost.
inline char* put_bytes(char* to, std::string_view from) {
  const std::size_t size = from.size();
  if (size > 16) {
    std::memcpy(to, from.data(), size);
  } else if (size >= 8) {
    std::memcpy(to, from.data(), 8);
    std::memcpy(to + size - 8, from.data() + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(to, from.data(), 4);
    std::memcpy(to + size - 4, from.data() + size - 4, 4);
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
  return to + size;
}

/// Compares names, likewise without a call.
inline bool same_bytes(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_ends = [&](std::size_t width) {
    return std::memcmp(a.data(), b.data(), width) == 0 &&
           std::memcmp(a.data() + size - width, b.data() + size - width, width) == 0;
  };
  if (size > 16 || size < 4) return size == 0 || a == b;
  return size >= 8 ? same_ends(8) : same_ends(4);
}

/// Writes an envelope and its names into aligned memory of `checked_envelope_bytes`.
inline Envelope& write_envelope(void* memory, const Heading& heading, const Content& content, AgentId sender) {
  auto* envelope = new (memory) Envelope;
  envelope->conversation = heading.conversation;
  envelope->performative_hash = heading.performative.hash();
  envelope->sender_id = sender;
  envelope->receiver_id = heading.receiver_id;
  envelope->content_bytes = static_cast<std::uint32_t>(content.bytes().size());
  envelope->parameter_bytes = static_cast<std::uint32_t>(content.parameters().size());
  envelope->flags = heading.flags;
  envelope->principal_kind = heading.principal_kind;
  envelope->principal_mark = heading.principal_mark;
  char* const names = reinterpret_cast<char*>(envelope + 1);
  char* end = names;
  const auto put = [&](Envelope::Name which, std::string_view name) {
    end = put_bytes(end, name);
    envelope->ends[which] = static_cast<std::uint16_t>(end - names);
  };
  put(Envelope::receiver, heading.receiver);
  put(Envelope::sender, heading.sender);
  put(Envelope::performative, heading.performative.name());
  put(Envelope::protocol, heading.protocol);
  put(Envelope::language, content.language());
  put(Envelope::principal, heading.principal_name);
  return *envelope;
}

/// Writes the content and then the further parameters.
inline void write_body(char* memory, const Content& content) {
  put_bytes(put_bytes(memory, content.bytes()), content.parameters());
}

/// A message read from a link. It points into the bytes that it was read from.
struct WireMessage {
  Heading heading;
  Content content;
};

/// Appends a message as it crosses a link: without its principal and agent ids, which mean nothing elsewhere.
void append_wire(std::string& out, const Heading& heading, const Content& content);
/// Whether the input starts with a whole message. Throws Failure if that is past a limit.
bool starts_with_wire_message(std::string_view input);
/// Takes the first message off the input. Throws Failure if it is cut short or past a limit.
WireMessage read_wire(std::string_view& input);

}  // namespace aques

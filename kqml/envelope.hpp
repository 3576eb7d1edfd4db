#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kqml/limits.hpp"
#include "kqml/performative.hpp"
#include "kqml/principal.hpp"

namespace aques {

/// One life of one agent in a federation: an agent that returns under the same name has a new id.
enum class AgentId : std::uint32_t { none };

/// Names the exchange between two dialogs. The side that opens it chooses the id.
enum class ConversationId : std::uint64_t { none };

/// A message's place in its conversation.
struct Flags {
  /// It starts a dialog at the receiver.
  bool opens : 1 = false;
  /// It goes to the side that opened the conversation.
  bool answers : 1 = false;
  /// Its sender will say and hear no more in this conversation.
  bool last : 1 = false;
  /// It is for the receiver's dialog manager, not for a table.
  bool notice : 1 = false;
  /// It came in from a peer or the text port.
  bool outside : 1 = false;
  /// Its sender has stopped, and leaves it to the facilitator to deliver.
  bool bequeathed : 1 = false;
  /// A link compresses it however fast it is, and so all that the dialog which it opens sends.
  bool fewest_bytes : 1 = false;
};

/// All of a message but its content, as a sender gives it.
struct Heading {
  Performative performative;
  std::string_view sender;
  std::string_view receiver;
  std::string_view protocol;
  Principal::Kind principal_kind = Principal::Kind::administrator;
  std::string_view principal_name;
  std::uint16_t principal_mark = 0;
  ConversationId conversation = ConversationId::none;
  Flags flags{.opens = true, .last = true};
  /// Spares the router a look-up by name, where the sender knows it.
  AgentId receiver_id = AgentId::none;
};

/// The head of a message's binary form. Its names follow it in memory.
struct Envelope {
  enum Name : std::uint8_t { receiver, sender, performative, protocol, language, principal, name_count };

  ConversationId conversation;
  std::uint64_t performative_hash;
  AgentId sender_id;
  AgentId receiver_id;
  std::uint32_t content_bytes;
  std::uint32_t parameter_bytes;
  /// Where each name ends, counted from the end of this struct.
  std::array<std::uint16_t, name_count> ends;
  Flags flags;
  Principal::Kind principal_kind;
  std::uint16_t principal_mark;

  std::string_view name(Name which) const {
    const std::size_t from = which == 0 ? 0 : ends[which - 1];
    return {reinterpret_cast<const char*>(this + 1) + from, ends[which] - from};
  }
  /// Its size with the names.
  std::size_t size() const { return sizeof(Envelope) + ends.back(); }
};

/// The most that an envelope takes with its names.
inline constexpr std::size_t max_envelope_bytes = sizeof(Envelope) + 2 * max_address_bytes + 4 * max_word_bytes;

}  // namespace aques

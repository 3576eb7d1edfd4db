#include "kqml/binary.hpp"

#include <bit>
#include <format>

namespace aques {
namespace {

static_assert(std::endian::native == std::endian::little, "the wire form is little-endian");

struct WireHead {
  ConversationId conversation;
  std::uint32_t content_bytes;
  std::uint32_t parameter_bytes;
  std::uint8_t receiver, sender, performative, protocol, language;
  std::uint8_t flags;
  std::uint16_t reserved;
};

constexpr std::uint8_t opens_bit = 1, answers_bit = 2, last_bit = 4, notice_bit = 8, fewest_bytes_bit = 16;

std::string_view take_bytes(std::string_view& input, std::size_t count) {
  if (count > input.size()) throw Failure("a message is cut short");
  const std::string_view taken = input.substr(0, count);
  input.remove_prefix(count);
  return taken;
}

}  // namespace

void refuse_oversized(const Heading& heading, const Content& content) {
  const auto check = [](std::string_view part, std::size_t size, std::size_t limit) {
    if (size > limit) throw Failure(std::format("a message's {} has {} bytes, and the limit is {}", part, size, limit));
  };
  check("sender", heading.sender.size(), max_address_bytes);
  check("receiver", heading.receiver.size(), max_address_bytes);
  check("performative", heading.performative.name().size(), max_word_bytes);
  check("protocol", heading.protocol.size(), max_word_bytes);
  check("principal", heading.principal_name.size(), max_word_bytes);
  check("language", content.language().size(), max_word_bytes);
  check("content", content.bytes().size() + content.parameters().size(), max_content_bytes);
  throw std::logic_error("the message is within every limit");
}

void append_wire(std::string& out, const Heading& heading, const Content& content) {
  const std::size_t names = checked_envelope_bytes(heading, content) - sizeof(Envelope) - heading.principal_name.size();
  const auto byte = [](std::size_t value) { return static_cast<std::uint8_t>(value); };
  const Flags flags = heading.flags;
  const WireHead head{
      .conversation = heading.conversation,
      .content_bytes = static_cast<std::uint32_t>(content.bytes().size()),
      .parameter_bytes = static_cast<std::uint32_t>(content.parameters().size()),
      .receiver = byte(heading.receiver.size()),
      .sender = byte(heading.sender.size()),
      .performative = byte(heading.performative.name().size()),
      .protocol = byte(heading.protocol.size()),
      .language = byte(content.language().size()),
      .flags = byte((flags.opens ? opens_bit : 0) | (flags.answers ? answers_bit : 0) | (flags.last ? last_bit : 0) |
                    (flags.notice ? notice_bit : 0) | (flags.fewest_bytes ? fewest_bytes_bit : 0)),
      .reserved = 0};
  const std::size_t from = out.size();
  const std::size_t size = from + sizeof head + names + head.content_bytes + head.parameter_bytes;
  out.resize_and_overwrite(size, [&](char* memory, std::size_t) {
    std::memcpy(memory + from, &head, sizeof head);
    char* end = memory + from + sizeof head;
    for (const std::string_view name :
         {heading.receiver, heading.sender, heading.performative.name(), heading.protocol, content.language()}) {
      end = put_bytes(end, name);
    }
    write_body(end, content);
    return size;
  });
}

bool starts_with_wire_message(std::string_view input) {
  WireHead head{};
  if (input.size() < sizeof head) return false;
  std::memcpy(&head, input.data(), sizeof head);
  const std::size_t body = std::size_t{head.content_bytes} + head.parameter_bytes;
  if (body > max_content_bytes) throw Failure("a message's content is past the limit");
  return input.size() >=
         sizeof head + head.receiver + head.sender + head.performative + head.protocol + head.language + body;
}

WireMessage read_wire(std::string_view& input) {
  WireHead head{};
  std::memcpy(&head, take_bytes(input, sizeof head).data(), sizeof head);
  const std::string_view receiver = take_bytes(input, head.receiver);
  const std::string_view sender = take_bytes(input, head.sender);
  const std::string_view performative = take_bytes(input, head.performative);
  const std::string_view protocol = take_bytes(input, head.protocol);
  const std::string_view language = take_bytes(input, head.language);
  const std::string_view content = take_bytes(input, head.content_bytes);
  WireMessage message{.heading = {.performative = Performative(performative),
                                  .sender = sender,
                                  .receiver = receiver,
                                  .protocol = protocol,
                                  .conversation = head.conversation,
                                  .flags = {.opens = (head.flags & opens_bit) != 0,
                                            .answers = (head.flags & answers_bit) != 0,
                                            .last = (head.flags & last_bit) != 0,
                                            .notice = (head.flags & notice_bit) != 0,
                                            .fewest_bytes = (head.flags & fewest_bytes_bit) != 0}},
                      .content = bytes(content, language).with(take_bytes(input, head.parameter_bytes))};
  checked_envelope_bytes(message.heading, message.content);
  return message;
}

}  // namespace aques

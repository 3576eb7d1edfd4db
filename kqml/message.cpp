#include "kqml/message.hpp"

#include "kqml/binary.hpp"
#include "kqml/expression.hpp"

namespace aques {
namespace {

// Below this, a copy is cheaper than sharing.
constexpr std::size_t min_shared_bytes = 4096;

}  // namespace

std::string to_string(const Principal& principal) {
  switch (principal.kind) {
    case Principal::Kind::administrator: return "administrator";
    case Principal::Kind::user: return "user " + principal.name;
    case Principal::Kind::peer: return "peer " + principal.name;
    default: return "text port";
  }
}

Content::Content(const Message& message)
    : bytes_(message.bytes()), language_(message.language()), parameters_(message.parameters()), source_(&message) {}

std::string_view Content::sender() const { return source_ != nullptr ? source_->sender() : std::string_view(); }

std::shared_ptr<const void> Content::share() const {
  if (source_ == nullptr) return owner_;
  if (source_->storage_) return source_->storage_;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): only the address matters.
  return source_->lender_ != nullptr ? source_->lender_->lend(bytes_.data()) : nullptr;
}

Message::Message(const Heading& heading, const Content& content) : Message(heading, content, AgentId::none) {}

Message::Message(const Heading& heading, const Content& content, AgentId sender) {
  const std::size_t head = checked_envelope_bytes(heading, content);
  std::shared_ptr<const void> shared = content.bytes().size() >= min_shared_bytes ? content.share() : nullptr;
  const std::size_t size = head + content.parameters().size() + (shared ? 0 : content.bytes().size());
  auto own = std::make_shared_for_overwrite<std::uint64_t[]>(size / sizeof(std::uint64_t) + 1);
  envelope_ = &write_envelope(own.get(), heading, content, sender);
  char* const body = reinterpret_cast<char*>(own.get()) + head;
  if (shared) {
    content_ = content.bytes().data();
    parameters_ = body;
    put_bytes(body, content.parameters());
    storage_ = std::make_shared<std::pair<decltype(own), decltype(shared)>>(std::move(own), std::move(shared));
  } else {
    content_ = body;
    parameters_ = body + content.bytes().size();
    write_body(body, content);
    storage_ = std::move(own);
  }
}

Message::Message(const Message& other)
    : envelope_(other.envelope_), content_(other.content_), parameters_(other.parameters_), storage_(other.storage_) {
  if (!storage_) *this = Message(other.heading(), other, other.envelope_->sender_id);
}

Heading Message::heading() const {
  return {.performative = performative(),
          .sender = sender(),
          .receiver = receiver(),
          .protocol = protocol(),
          .principal_kind = envelope_->principal_kind,
          .principal_name = envelope_->name(Envelope::principal),
          .principal_mark = envelope_->principal_mark,
          .conversation = envelope_->conversation,
          .flags = envelope_->flags,
          .receiver_id = envelope_->receiver_id};
}

std::optional<std::string> Message::parameter(std::string_view name) const {
  if (parameters().empty()) return std::nullopt;
  const Expression list = parse_expression("(message " + std::string(parameters()) + ")");
  const Expression* value = list.find(name);
  if (value == nullptr) return std::nullopt;
  return value->plain();
}

}  // namespace aques

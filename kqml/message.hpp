#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "kqml/content.hpp"
#include "kqml/envelope.hpp"

namespace aques {

/// Memory that a message's content lies in, and that may let a copy of the message go on using it.
class Lender {
 public:
  /// Something that keeps the bytes at `content` valid, or null if they must be copied.
  virtual std::shared_ptr<const void> lend(const char* content) = 0;

 protected:
  ~Lender() = default;
};

/// A KQML message. An action reads it in place. To keep it, copy it: the copy shares a large content, and may be
/// read and dropped on any thread, even after the federation has stopped.
class Message {
 public:
  /// A message that owns its bytes. Throws Failure if a part is past its limit.
  Message(const Heading& heading, const Content& content);
  /// A view of a message in binary form. `body` holds the content and then the further parameters.
  Message(const Envelope& envelope, const char* body, Lender* lender = nullptr)
      : envelope_(&envelope), content_(body), parameters_(body + envelope.content_bytes), lender_(lender) {}

  Message(const Message& other);
  Message(Message&&) noexcept = default;
  Message& operator=(const Message& other) { return *this = Message(other); }
  Message& operator=(Message&&) noexcept = default;
  ~Message() = default;

  Performative performative() const { return {envelope_->name(Envelope::performative), envelope_->performative_hash}; }
  /// The sender's address: `name`, or `name@node` if it is remote.
  std::string_view sender() const { return envelope_->name(Envelope::sender); }
  std::string_view receiver() const { return envelope_->name(Envelope::receiver); }
  /// The protocol that an opening message asks for, or empty.
  std::string_view protocol() const { return envelope_->name(Envelope::protocol); }
  std::string_view language() const { return envelope_->name(Envelope::language); }
  Principal principal() const {
    return {envelope_->principal_kind, std::string(envelope_->name(Envelope::principal)), envelope_->principal_mark};
  }
  ConversationId conversation() const { return envelope_->conversation; }

  /// The content as it is. It has no particular alignment.
  std::string_view bytes() const { return {content_, envelope_->content_bytes}; }
  /// The content as JSON (include <nlohmann/json.hpp>). Throws Failure if it is not JSON.
  nlohmann::json json() const;
  /// The content as a typed value, by its `from_json`.
  template <class T, class Self>
  T content(this const Self& self) {
    return self.json().template get<T>();
  }
  /// The content of a `sorry` or an `error`.
  Failure failure() const { return Failure::parse(bytes()); }

  /// The further KQML parameters, in text form.
  std::string_view parameters() const { return {parameters_, envelope_->parameter_bytes}; }
  /// One further parameter, such as "ontology". A string comes without its quotes.
  std::optional<std::string> parameter(std::string_view name) const;

  /// For the runtime: the binary head, and the same as a sender would give it.
  const Envelope& envelope() const { return *envelope_; }
  Heading heading() const;

 private:
  friend class Content;
  Message(const Heading& heading, const Content& content, AgentId sender);

  const Envelope* envelope_;
  const char* content_;
  const char* parameters_;
  Lender* lender_ = nullptr;
  std::shared_ptr<const void> storage_;
};

}  // namespace aques

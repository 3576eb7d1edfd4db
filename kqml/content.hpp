#pragma once

#include <concepts>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "kqml/failure.hpp"

namespace aques {

class Message;

/// The language of typed contents.
inline constexpr std::string_view json_language = "json";
/// The language of contents that are KQML expressions, such as a message inside a message.
inline constexpr std::string_view kqml_language = "kqml";

/// Names nlohmann::json only once a template is used, so that other code need not include it.
template <class T>
using JsonFor = std::enable_if_t<sizeof(T*) != 0, nlohmann::json>;

/// What a message is to carry. It is an argument type: it may point at what it was made from.
///
///     send(eos)                                  nothing
///     send(tell, plan)                           any value that converts to JSON (include <nlohmann/json.hpp>)
///     send(tell, message)                        a received content; a large one is passed on without a copy
///     send(sorry, Failure("no such table"))      the standard form of a failure
///     send(tell, bytes(view, "sql"))             bytes as they are
///     post(tell, take(std::move(page), "page"))  a string or vector of bytes, moved in
class Content {
 public:
  Content() = default;
  Content(const Message& message);
  Content(const Failure& failure) : text_(failure.dump()), language_(json_language) {}
  template <class T>
    requires(!std::derived_from<T, Failure> && !std::same_as<T, Message>)
  Content(const T& value) : text_(JsonFor<T>(value).dump()), language_(json_language) {}
  Content(std::string_view bytes, std::string_view language, std::shared_ptr<const void> owner = {})
      : bytes_(bytes), language_(language), owner_(std::move(owner)) {}

  /// Adds further KQML parameters, in text form: `:ontology trade :priority 2`.
  Content&& with(std::string_view parameters) && {
    parameters_ = parameters;
    return std::move(*this);
  }

  std::string_view bytes() const { return text_.empty() ? bytes_ : text_; }
  std::string_view language() const { return language_; }
  std::string_view parameters() const { return parameters_; }
  /// The sender of the message that it was made from, or empty.
  std::string_view sender() const;
  /// Something that keeps `bytes()` valid, or null if they must be copied.
  std::shared_ptr<const void> share() const;

 private:
  std::string text_;
  std::string_view bytes_;
  std::string_view language_;
  std::string_view parameters_;
  std::shared_ptr<const void> owner_;
  const Message* source_ = nullptr;
};

/// Bytes as they are, in the given language.
inline Content bytes(std::string_view data, std::string_view language = {}) { return {data, language}; }

/// Takes over a string or a vector of bytes, so that a worker posts it without a copy.
template <class Buffer>
  requires(sizeof(typename Buffer::value_type) == 1)
Content take(Buffer buffer, std::string_view language = {}) {
  auto owner = std::make_shared<const Buffer>(std::move(buffer));
  const std::string_view data(reinterpret_cast<const char*>(owner->data()), owner->size());
  return {data, language, std::move(owner)};
}

}  // namespace aques

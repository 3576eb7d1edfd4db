#pragma once

#include "kqml/expression.hpp"
#include "kqml/message.hpp"

namespace aques {

/// Reads a message from its text form, `(performative :name value …)`. `:sender`, `:receiver`, `:protocol`,
/// `:language` and `:content` fill their fields, and the others stay further parameters. A content without a language
/// is in the language "kqml", and is kept as written. With a language, a string stands for its characters.
/// Throws Failure if the expression is no message.
Message to_message(const Expression& expression);
/// The text form of a message. `to_message` reads it back.
Expression to_expression(const Message& message);

/// A message as the content of another, such as `advertise` or `broker-one`: `enclose(ask_one, "double", 21)`.
Content enclose(Performative performative, std::string_view protocol, const Content& content = {});
/// The message that is the content of another. Throws Failure if there is none.
Message enclosed(const Message& message);

}  // namespace aques

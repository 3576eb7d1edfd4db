#include "kqml/text.hpp"

#include <algorithm>
#include <array>

namespace aques {
namespace {

constexpr std::array<std::string_view, 5> field_names{":sender", ":receiver", ":protocol", ":language", ":content"};

bool is_field(const Expression& key) {
  return std::ranges::any_of(field_names, [&](std::string_view name) { return key.is(name); });
}

// What an agent calls KQML need not be: written as it is, it could close the message and start another.
std::optional<Expression> try_parse(std::string_view text) {
  try {
    return parse_expression(text);
  } catch (const Failure&) {
    return std::nullopt;
  }
}

}  // namespace

Message to_message(const Expression& expression) {
  const std::vector<Expression>& items = expression.items;
  if (items.empty() || items[0].kind != Expression::Kind::word || items[0].is_keyword()) {
    throw Failure("a message is a list that starts with its performative, as in (tell :content hello)");
  }
  std::string parameters;
  for (std::size_t i = 1; i < items.size(); i += 2) {
    const std::string place = "item " + std::to_string(i + 1) + " of the message";
    if (!items[i].is_keyword()) throw Failure(place + " should be a parameter's name, such as :content");
    if (i + 1 == items.size()) throw Failure(place + ", " + items[i].text + ", has no value");
    if (is_field(items[i])) continue;
    parameters += (parameters.empty() ? "" : " ") + items[i].text + " " + to_text(items[i + 1]);
  }
  const auto field = [&](std::string_view name) {
    const Expression* value = expression.find(name);
    return value != nullptr ? value->plain() : std::string();
  };
  const std::string sender = field("sender");
  const std::string receiver = field("receiver");
  const std::string protocol = field("protocol");
  std::string language = field("language");
  std::string content = field("content");
  if (const Expression* value = expression.find("content");
      value != nullptr && (language.empty() || same_word(language, kqml_language))) {
    language = kqml_language;
    content = to_text(*value);
  }
  return {{.performative = Performative(items[0].text), .sender = sender, .receiver = receiver, .protocol = protocol},
          bytes(content, language).with(parameters)};
}

Expression to_expression(const Message& message) {
  Expression list{.items = {Expression::atom(message.performative().name())}};
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) list.add(name, Expression::atom(value));
  };
  add("sender", message.sender());
  add("receiver", message.receiver());
  add("protocol", message.protocol());
  if (auto content = message.language() == kqml_language ? try_parse(message.bytes()) : std::nullopt) {
    list.add("content", std::move(*content));
  } else if (!message.bytes().empty() || !message.language().empty()) {
    add("language", message.language());
    list.add("content", Expression::string(message.bytes()));
  }
  const auto further = try_parse("(" + std::string(message.parameters()) + ")").value_or(Expression{}).items;
  for (std::size_t i = 0; i + 1 < further.size(); i += 2) {
    if (!further[i].is_keyword() || is_field(further[i])) continue;
    list.items.insert(list.items.end(), {further[i], further[i + 1]});
  }
  return list;
}

Content enclose(Performative performative, std::string_view protocol, const Content& content) {
  return take(to_text(to_expression(Message({.performative = performative, .protocol = protocol}, content))),
              kqml_language);
}

Message enclosed(const Message& message) {
  if (message.bytes().empty())
    throw Failure(std::string(message.performative().name()) + " needs a message as its :content");
  return to_message(parse_expression(message.bytes()));
}

}  // namespace aques

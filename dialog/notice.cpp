#include "dialog/notice.hpp"

#include <charconv>
#include <utility>

#include "kqml/expression.hpp"

namespace aques {
namespace {

template <class Id>
Id parse_id(const std::string& text) {
  std::underlying_type_t<Id> number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return Id{number};
}

}  // namespace

std::string Departure::dump() const {
  return to_text({.items = {Expression::string(address), Expression::word(std::to_string(std::to_underlying(id))),
                            Expression::word(std::to_string(std::to_underlying(latest))), Expression::string(reason)}});
}

Departure Departure::parse(std::string_view text) {
  const std::vector<Expression> items = parse_expression(text).items;
  if (items.size() != 4) throw Failure("a notice of departure is malformed");
  return {items[0].text, parse_id<AgentId>(items[1].text), parse_id<ConversationId>(items[2].text), items[3].text};
}

}  // namespace aques

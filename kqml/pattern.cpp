#include "kqml/pattern.hpp"

#include <algorithm>
#include <span>

#include "kqml/performative.hpp"

namespace aques {
namespace {

using Items = std::span<const Expression>;

bool has_pair(Items items, const Expression& key, const Expression& pattern) {
  for (std::size_t i = 0; i + 1 < items.size(); ++i) {
    if (!items[i].is_keyword()) continue;
    if (items[i].is(key.text)) return matches(pattern, items[i + 1]);
    ++i;
  }
  return false;
}

// Who sends a description, and under which label, says nothing of the messages that it describes.
bool is_addressing(const Expression& key) {
  return key.is(":sender") || key.is(":receiver") || key.is(":reply-with") || key.is(":in-reply-to");
}

bool has_pairs(Items wanted, Items items, bool skip_addressing) {
  for (std::size_t i = 0; i + 1 < wanted.size(); i += 2) {
    if (skip_addressing && is_addressing(wanted[i])) continue;
    if (!has_pair(items, wanted[i], wanted[i + 1])) return false;
  }
  return wanted.size() % 2 == 0;
}

}  // namespace

bool matches(const Expression& pattern, const Expression& expression) {
  if (pattern.is("*")) return true;
  if (pattern.kind != expression.kind) return false;
  if (pattern.kind == Expression::Kind::word) return same_word(pattern.text, expression.text);
  if (pattern.kind == Expression::Kind::string) return pattern.text == expression.text;
  const Items wanted = pattern.items;
  const Items items = expression.items;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].is(".") && i + 2 == wanted.size() && wanted[i + 1].is("*")) return true;
    if (wanted[i].is("&key")) return has_pairs(wanted.subspan(i + 1), items.subspan(i), false);
    if (i == items.size() || !matches(wanted[i], items[i])) return false;
  }
  return wanted.size() == items.size();
}

bool describes(const Expression& description, const Expression& message) {
  const Items wanted = description.items;
  const auto is_syntax = [](const Expression& item) { return item.is("&key") || item.is("."); };
  if (wanted.empty() || message.items.empty() || std::ranges::any_of(wanted, is_syntax)) {
    return matches(description, message);
  }
  return matches(wanted[0], message.items[0]) && has_pairs(wanted.subspan(1), message.items, true);
}

}  // namespace aques

#include "kqml/pattern.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <unordered_map>

#include "kqml/performative.hpp"

namespace aques {
namespace {

using Items = std::span<const Expression>;

/// Finds the value of a key in a list, as a reader would who starts at any item, without reading the list again.
///
/// A keyword can be a value too, so in a run of keywords every other one is a key. The reader counts from its start
/// in the run that it starts in, and from the beginning of each later run.
class Pairs {
 public:
  explicit Pairs(Items items) : items_(items) {
    std::size_t run_start = 0;
    for (std::size_t at = 0; at < items.size(); ++at) {
      if (!items[at].is_keyword()) {
        run_ends_.push_back(at);
        run_start = at + 1;
      } else if (at + 1 < items.size()) {
        const Place place{hash_word(items[at].text), at};
        by_parity_[at % 2].push_back(place);
        if ((at - run_start) % 2 == 0) keys_.push_back(place);
      }
    }
    run_ends_.push_back(items.size());
    for (std::vector<Place>& places : by_parity_) std::ranges::sort(places);
    std::ranges::sort(keys_);
  }

  const Expression* find(std::string_view key, std::size_t from) const {
    const std::size_t run_end = *std::ranges::lower_bound(run_ends_, from);
    std::size_t at = first(by_parity_[from % 2], {hash_word(key), from});
    if (at >= run_end) at = first(keys_, {hash_word(key), run_end});
    return at < items_.size() && items_[at].is(key) ? &items_[at + 1] : nullptr;
  }

 private:
  /// A keyword's hash and position.
  using Place = std::pair<std::uint64_t, std::size_t>;

  std::size_t first(const std::vector<Place>& places, const Place& from) const {
    const auto found = std::ranges::lower_bound(places, from);
    return found != places.end() && found->first == from.first ? found->second : items_.size();
  }

  Items items_;
  std::vector<std::size_t> run_ends_;
  std::array<std::vector<Place>, 2> by_parity_;
  std::vector<Place> keys_;
};

// Who sends a description, and under which label, says nothing of the messages that it describes.
bool is_addressing(const Expression& key) {
  return key.is(":sender") || key.is(":receiver") || key.is(":reply-with") || key.is(":in-reply-to");
}

/// Matches patterns against the parts of one expression, in time that grows with the pattern alone.
class Matcher {
 public:
  bool matches(const Expression& pattern, const Expression& expression) {
    if (pattern.is("*")) return true;
    if (pattern.kind != expression.kind) return false;
    if (pattern.kind == Expression::Kind::word) return same_word(pattern.text, expression.text);
    if (pattern.kind == Expression::Kind::string) return pattern.text == expression.text;
    const Items wanted = pattern.items;
    const Items items = expression.items;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i].is(".") && i + 2 == wanted.size() && wanted[i + 1].is("*")) return true;
      if (wanted[i].is("&key")) return has_pairs(wanted.subspan(i + 1), expression, i, false);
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
    return matches(wanted[0], message.items[0]) && has_pairs(wanted.subspan(1), message, 0, true);
  }

 private:
  bool has_pairs(Items wanted, const Expression& list, std::size_t from, bool skip_addressing) {
    const Pairs& pairs = pairs_.try_emplace(&list, list.items).first->second;
    for (std::size_t i = 0; i + 1 < wanted.size(); i += 2) {
      if (skip_addressing && is_addressing(wanted[i])) continue;
      const Expression* value = pairs.find(wanted[i].text, from);
      if (value == nullptr || !matches(wanted[i + 1], *value)) return false;
    }
    return wanted.size() % 2 == 0;
  }

  std::unordered_map<const Expression*, Pairs> pairs_;
};

}  // namespace

bool matches(const Expression& pattern, const Expression& expression) { return Matcher().matches(pattern, expression); }

DescriptionTest describes(const Expression& message) {
  return [&message, matcher = Matcher()](const Expression& description) mutable {
    return matcher.describes(description, message);
  };
}

}  // namespace aques

#include "kqml/expression.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "kqml/failure.hpp"
#include "kqml/limits.hpp"
#include "kqml/performative.hpp"

namespace aques {
namespace {

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_quote(char c) { return c == '\'' || c == '`' || c == ','; }
bool ends_word(char c) { return is_space(c) || c == '(' || c == ')' || c == '"' || c == ';'; }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

std::size_t add_digit(std::size_t count, char digit) {
  return std::min(count * 10 + static_cast<std::size_t>(digit - '0'), max_content_bytes + 1);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Expression parse_whole() {
    Expression expression = parse(0);
    skip_space();
    if (more()) refuse("there is more after the expression", at_);
    return expression;
  }

 private:
  bool more() const { return at_ < text_.size(); }

  [[noreturn]] void refuse(std::string_view problem, std::size_t position) const {
    const std::string_view before = text_.substr(0, position);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    throw Failure(std::format("malformed KQML at line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                              line.size() - std::ranges::count_if(line, continues_character) + 1, problem));
  }

  void skip_space() {
    while (more() && (is_space(text_[at_]) || text_[at_] == ';')) {
      at_ = text_[at_] == ';' ? std::min(text_.find('\n', at_), text_.size()) : at_ + 1;
    }
  }

  Expression parse(std::size_t depth) {
    std::string quotes;
    for (skip_space(); more() && is_quote(text_[at_]); skip_space()) quotes += text_[at_++];
    if (!more()) refuse("an expression is missing", at_);
    if (text_[at_] == ')') refuse(quotes.empty() ? "this parenthesis closes nothing" : "nothing is quoted", at_);
    Expression expression = text_[at_] == '(' ? list(depth + 1) : text_[at_] == '"' ? string() : counted_or_word();
    expression.quotes = std::move(quotes);
    return expression;
  }

  Expression list(std::size_t depth) {
    if (depth > max_nesting) refuse(std::format("lists are nested deeper than {}", max_nesting), at_);
    const std::size_t opening = at_++;
    Expression list;
    for (skip_space(); more() && text_[at_] != ')'; skip_space()) list.items.push_back(parse(depth));
    if (!more()) refuse("this parenthesis is never closed", opening);
    ++at_;
    return list;
  }

  Expression string() {
    const std::size_t opening = at_++;
    Expression string{Expression::Kind::string};
    for (; more() && text_[at_] != '"'; ++at_) {
      if (text_[at_] == '\\' && at_ + 1 < text_.size()) ++at_;
      string.text += text_[at_];
    }
    if (!more()) refuse("this string is never closed", opening);
    ++at_;
    return string;
  }

  // `#3"abc` counts characters, not bytes, as today's clients do.
  Expression counted_or_word() {
    std::size_t end = at_ + 1;
    std::size_t count = 0;
    for (; text_[at_] == '#' && end < text_.size() && is_digit(text_[end]); ++end) count = add_digit(count, text_[end]);
    if (end == at_ + 1 || end == text_.size() || text_[end] != '"') return word();
    const std::size_t from = ++end;
    for (; end < text_.size() && (count > 0 || continues_character(text_[end])); ++end) {
      if (!continues_character(text_[end])) --count;
    }
    if (count > 0) refuse("this counted string is cut short", at_);
    at_ = end;
    return Expression::string(text_.substr(from, end - from));
  }

  Expression word() {
    const std::size_t from = at_;
    bool piped = false;
    for (; more() && (piped || !ends_word(text_[at_])); ++at_) {
      if (text_[at_] == '|') piped = !piped;
      if (text_[at_] != '\\') continue;
      ++at_;
      if (at_ == text_.size()) refuse("nothing follows this backslash", at_ - 1);
    }
    if (piped) refuse("a | in this word is never closed", from);
    return Expression::word(text_.substr(from, at_ - from));
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

void write(std::string& out, const Expression& expression) {
  out += expression.quotes;
  if (expression.kind == Expression::Kind::word) {
    out += expression.text;
  } else if (expression.kind == Expression::Kind::string) {
    out += '"';
    for (const char c : expression.text) {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
    out += '"';
  } else {
    out += '(';
    for (const Expression& item : expression.items) {
      if (&item != expression.items.data()) out += ' ';
      write(out, item);
    }
    out += ')';
  }
}

}  // namespace

Expression Expression::atom(std::string_view text) {
  const auto special = [](char c) {
    return ends_word(c) || is_quote(c) || c == '|' || c == '\\' || c == '#' || c < ' ';
  };
  return text.empty() || std::ranges::any_of(text, special) ? string(text) : word(text);
}

bool Expression::is(std::string_view word) const { return kind == Kind::word && same_word(text, word); }

const Expression* Expression::find(std::string_view name) const {
  for (std::size_t i = 0; i + 1 < items.size(); ++i) {
    if (!items[i].is_keyword()) continue;
    if (same_word(std::string_view(items[i].text).substr(1), name)) return &items[i + 1];
    ++i;
  }
  return nullptr;
}

void Expression::add(std::string_view name, Expression value) {
  items.push_back(word(":" + std::string(name)));
  items.push_back(std::move(value));
}

std::string Expression::plain() const { return kind == Kind::string ? text : to_text(*this); }

Expression parse_expression(std::string_view text) { return Parser(text).parse_whole(); }

std::string to_text(const Expression& expression) {
  std::string out;
  write(out, expression);
  return out;
}

void ExpressionFramer::feed(std::string_view bytes) {
  buffer_.erase(0, begin_);
  at_ -= std::exchange(begin_, 0);
  buffer_ += bytes;
}

std::optional<std::string> ExpressionFramer::next() {
  while (at_ < buffer_.size()) {
    const bool complete = step(buffer_[at_++]);
    if (at_ - begin_ > max_text_bytes) throw Failure(std::format("a message is longer than {} bytes", max_text_bytes));
    if (depth_ > max_nesting) throw Failure(std::format("a message's lists are nested deeper than {}", max_nesting));
    if (complete) {
      mode_ = Mode::between;
      const std::size_t from = std::exchange(begin_, at_);
      return buffer_.substr(from, at_ - from);
    }
    if (depth_ == 0 && mode_ != Mode::stray) begin_ = at_;
  }
  return std::nullopt;
}

bool ExpressionFramer::step(char c) {
  if (std::exchange(escaped_, false)) return false;
  switch (mode_) {
    case Mode::between:
      if (c == '(') return step_in_list(c);
      if (!is_space(c)) mode_ = c == ';' ? Mode::comment : Mode::stray;
      return false;
    case Mode::stray: return c == '\n';
    case Mode::comment:
      if (c == '\n') mode_ = depth_ == 0 ? Mode::between : Mode::list;
      return false;
    case Mode::string:
    case Mode::pipes:
      escaped_ = c == '\\';
      if (c == (mode_ == Mode::string ? '"' : '|')) mode_ = Mode::list;
      return false;
    case Mode::count:
      if (is_digit(c)) {
        count_ = add_digit(count_, c);
        return false;
      }
      if (c != '"' || buffer_[at_ - 2] == '#') return step_in_list(c);
      mode_ = Mode::counted;
      in_word_ = false;
      return false;
    case Mode::counted:
      if (continues_character(c)) return false;
      if (count_ == 0) return step_in_list(c);
      --count_;
      return false;
    default: return step_in_list(c);
  }
}

bool ExpressionFramer::step_in_list(char c) {
  mode_ = Mode::list;
  if (c == '"') mode_ = Mode::string;
  if (c == '|') mode_ = Mode::pipes;
  if (c == ';') mode_ = Mode::comment;
  if (c == '#' && !in_word_) {
    mode_ = Mode::count;
    count_ = 0;
  }
  escaped_ = c == '\\';
  in_word_ = !ends_word(c) && (in_word_ || !is_quote(c));
  if (c == '(') ++depth_;
  return c == ')' && --depth_ == 0;
}

}  // namespace aques

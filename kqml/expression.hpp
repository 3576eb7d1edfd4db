#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aques {

/// A KQML expression: a word, a string or a list.
struct Expression {
  enum class Kind : std::uint8_t { word, string, list };

  Kind kind = Kind::list;
  /// A word as it was spelled, or a string's characters.
  std::string text;
  std::vector<Expression> items;
  /// The quotation marks before it: any of ' ` and comma.
  std::string quotes;

  static Expression word(std::string_view text) { return {Kind::word, std::string(text)}; }
  static Expression string(std::string_view text) { return {Kind::string, std::string(text)}; }
  /// A word if the text reads back as that word, and otherwise a string.
  static Expression atom(std::string_view text);

  /// Whether it is this word, in any case.
  bool is(std::string_view word) const;
  /// Whether it is a word that starts with a colon.
  bool is_keyword() const { return kind == Kind::word && text.size() > 1 && text[0] == ':' && quotes.empty(); }
  /// In a list such as `(tell :content x)`, the value of a parameter, named without its colon. Null if absent.
  const Expression* find(std::string_view name) const;
  /// Appends a parameter, named without its colon.
  void add(std::string_view name, Expression value);
  /// A string's characters, or any other expression's text form.
  std::string plain() const;

  bool operator==(const Expression&) const = default;
};

/// Parses exactly one expression. Throws Failure with the line and column of what is wrong.
Expression parse_expression(std::string_view text);
/// The text form, which parses back to an equal expression.
std::string to_text(const Expression& expression);

/// Cuts a stream of bytes into expressions, which are framed by balanced parentheses and not by lines.
class ExpressionFramer {
 public:
  void feed(std::string_view bytes);
  /// The text of the next whole list, or of stray text up to the end of its line, or nothing yet. Throws Failure if
  /// it is past the limit of size or nesting, after which the stream cannot be read further.
  std::optional<std::string> next();
  /// Whether an expression has begun and is not complete.
  bool in_expression() const { return begin_ < buffer_.size(); }

 private:
  enum class Mode : std::uint8_t { between, stray, list, comment, string, pipes, count, counted };
  /// Returns whether the character completes an expression.
  bool step(char c);
  bool step_in_list(char c);

  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
  std::size_t count_ = 0;
  Mode mode_ = Mode::between;
  bool escaped_ = false;
  bool in_word_ = false;
};

}  // namespace aques

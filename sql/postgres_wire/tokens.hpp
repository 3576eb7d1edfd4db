#pragma once
// Enough of PostgreSQL's lexical rules to find where statements end and what they begin with.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aques::sql::pg {

/// A piece of SQL text. It points into that text.
struct Token {
  enum class Kind : uint8_t { word, quoted_name, string, number, parameter, symbol };

  Kind kind;
  std::string_view text;

  /// Whether it is this symbol, or this keyword, which is given in lower case.
  bool is(std::string_view keyword) const;
  /// A word in lower case, or a name or string without its quotes.
  std::string value() const;
};

/// All of `sql` but its spaces and comments. What is left unclosed runs to the end.
std::vector<Token> tokenize(std::string_view sql);

/// The runs of tokens between semicolons, without the empty ones.
std::vector<std::span<const Token>> split_statements(std::span<const Token> tokens);

/// The text from the first of `tokens` to the last.
std::string_view text_of(std::span<const Token> tokens);

}  // namespace aques::sql::pg

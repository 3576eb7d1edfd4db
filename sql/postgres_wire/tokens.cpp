#include "sql/postgres_wire/tokens.hpp"

#include <algorithm>

namespace aques::sql::pg {
namespace {

using enum Token::Kind;
constexpr size_t npos = std::string_view::npos;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (lower(c) >= 'a' && lower(c) <= 'z') || c == '_' || (c & 0x80) != 0; }

size_t end_of_run(std::string_view text, size_t from, auto belongs) {
  while (from < text.size() && belongs(text[from])) ++from;
  return from;
}

size_t end_of_quoted(std::string_view text, size_t opening, bool has_escapes) {
  for (size_t at = opening + 1; at < text.size(); ++at) {
    if (text[at] == text[opening] && (at + 1 == text.size() || text[at + 1] != text[opening])) return at + 1;
    if (text[at] == text[opening] || (has_escapes && text[at] == '\\')) ++at;
  }
  return text.size();
}

/// Comments nest. Returns npos for one that is never closed.
size_t end_of_comment(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "/*") ++depth;
    if (pair == "*/" && --depth == 0) return at + 2;
    if (pair == "/*" || pair == "*/") ++at;
  }
  return npos;
}

Token dollar_token(std::string_view text) {
  if (const size_t end = end_of_run(text, 1, is_digit); end > 1) return {parameter, text.substr(0, end)};
  const size_t end = end_of_run(text, 1, [](char c) { return is_letter(c) || is_digit(c); });
  if (end == text.size() || text[end] != '$') return {symbol, text.substr(0, 1)};
  const std::string_view tag = text.substr(0, end + 1);
  const size_t closing = text.find(tag, tag.size());
  return {string, text.substr(0, closing == npos ? npos : closing + tag.size())};
}

Token first_token(std::string_view text) {
  const char first = text.front();
  if (first == '\'' || first == '"') {
    return {first == '"' ? quoted_name : string, text.substr(0, end_of_quoted(text, 0, false))};
  }
  if (lower(first) == 'e' && text.substr(1, 1) == "'") return {string, text.substr(0, end_of_quoted(text, 1, true))};
  if (first == '$') return dollar_token(text);
  if (is_digit(first))
    return {number, text.substr(0, end_of_run(text, 0, [](char c) { return is_digit(c) || c == '.'; }))};
  if (!is_letter(first)) return {symbol, text.substr(0, text.starts_with("/*") ? npos : 1)};
  return {word, text.substr(0, end_of_run(text, 0, [](char c) { return is_letter(c) || is_digit(c) || c == '$'; }))};
}

}  // namespace

bool Token::is(std::string_view keyword) const {
  return (kind == word || kind == symbol) && std::ranges::equal(text, keyword, {}, lower);
}

std::string Token::value() const {
  std::string plain;
  if (kind != string && kind != quoted_name) {
    std::ranges::transform(text, std::back_inserter(plain), lower);
  } else if (text.front() == '$') {
    const size_t tag = text.find('$', 1) + 1;
    plain = text.substr(tag, text.size() - std::min(text.size(), 2 * tag));
  } else {
    const size_t opening = lower(text.front()) == 'e' ? 1 : 0;
    for (size_t at = opening + 1; at + 1 < text.size(); ++at) {
      if (text[at] == text[opening] || (opening == 1 && text[at] == '\\')) ++at;
      plain += text[at];
    }
  }
  return plain;
}

std::vector<Token> tokenize(std::string_view sql) {
  std::vector<Token> tokens;
  while (!sql.empty()) {
    size_t length = end_of_run(sql, 0, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
    if (sql.starts_with("--")) length = std::min(sql.find_first_of("\r\n"), sql.size());
    if (sql.starts_with("/*")) length = end_of_comment(sql);
    if (length == 0 || length == npos) length = tokens.emplace_back(first_token(sql)).text.size();
    sql.remove_prefix(length);
  }
  return tokens;
}

std::vector<std::span<const Token>> split_statements(std::span<const Token> tokens) {
  std::vector<std::span<const Token>> statements;
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::find_if(first, tokens.end(), [](const Token& token) { return token.is(";"); });
    if (end != first) statements.emplace_back(first, end);
    first = end == tokens.end() ? end : end + 1;
  }
  return statements;
}

std::string_view text_of(std::span<const Token> tokens) {
  return {tokens.front().text.begin(), tokens.back().text.end()};
}

}  // namespace aques::sql::pg

#include "cli/shell/completion.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace aques::cli {
namespace {

constexpr std::array keywords{
    "ALL",   "ANALYZE", "AND",      "AS",        "ASC",     "BETWEEN", "BY",     "CASE",   "CAST",      "CREATE",
    "CROSS", "DESC",    "DESCRIBE", "DISTINCT",  "DROP",    "ELSE",    "END",    "EXCEPT", "EXISTS",    "EXPLAIN",
    "FROM",  "FULL",    "GROUP",    "HAVING",    "ILIKE",   "IN",      "INNER",  "INSERT", "INTERSECT", "INTERVAL",
    "INTO",  "IS",      "JOIN",     "LEFT",      "LIKE",    "LIMIT",   "NOT",    "NULL",   "OFFSET",    "ON",
    "OR",    "ORDER",   "OVER",     "PARTITION", "QUALIFY", "RIGHT",   "SELECT", "SHOW",   "TABLE",     "TABLES",
    "THEN",  "UNION",   "USING",    "VALUES",    "VIEW",    "WHEN",    "WHERE",  "WITH"};
constexpr std::array before_table{"from", "join", "describe", "into", "table", "view", "d"};

bool is_keyword(std::string_view name) {
  return std::ranges::any_of(keywords, [&](const char* keyword) { return sql::same_name(keyword, name); });
}

/// `name` as it must be typed.
std::string spelled(const std::string& name) {
  const auto tokens = sql::pg::tokenize(name);
  if (tokens.size() == 1 && tokens[0].kind == sql::pg::Token::Kind::word && tokens[0].text == name && !is_keyword(name))
    return name;
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

}  // namespace

std::vector<std::string> completions(sql::pg::Inventory& inventory, std::string_view entry, std::string_view word) {
  std::set<std::string> found;
  const auto offer = [&](const std::string& candidate) {
    const std::string_view plain =
        std::string_view(candidate).substr(candidate.starts_with('"') && !word.starts_with('"') ? 1 : 0);
    if (sql::same_name(plain.substr(0, word.size()), word)) found.insert(candidate);
  };
  const auto tokens = sql::pg::tokenize(entry);
  const auto is_named = [&](const std::string& name) {
    return std::ranges::any_of(tokens,
                               [&](const sql::pg::Token& token) { return sql::same_name(token.value(), name); });
  };
  const std::string qualifier(word.substr(0, word.rfind('.') + 1));

  std::vector<sql::TableName> named;
  bool qualifies_table = false;
  for (const auto& [name, node] : inventory.list()) {
    const std::string prefix = spelled(name.source) + "." + (name.schema.empty() ? "" : spelled(name.schema) + ".");
    offer(qualifier.empty() ? spelled(name.source) + "." : prefix + spelled(name.table));
    if (qualifier.empty()) offer(spelled(name.table));
    qualifies_table = qualifies_table || sql::same_name(prefix, qualifier);
    if (is_named(name.table)) named.push_back(name);
  }
  const auto earlier = sql::pg::tokenize(entry.substr(0, entry.rfind(word)));
  const auto is_last = [&](const char* keyword) { return !earlier.empty() && earlier.back().is(keyword); };
  if (qualifies_table || std::ranges::any_of(before_table, is_last)) return {found.begin(), found.end()};

  for (const sql::Table& table : inventory.describe(named, false)) {
    for (const auto& column : table.columns) offer(qualifier + spelled(column.name));
  }
  const bool is_lower = !word.empty() && word[0] >= 'a';
  for (std::string keyword : keywords) {
    if (is_lower) keyword = sql::pg::Token{sql::pg::Token::Kind::word, keyword}.value();
    if (!word.empty()) offer(keyword);
  }
  return {found.begin(), found.end()};
}

}  // namespace aques::cli

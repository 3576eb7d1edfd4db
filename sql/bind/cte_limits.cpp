#include "sql/bind/cte_limits.hpp"

#include <duckdb/parser/parser.hpp>

#include <format>
#include <vector>

#include "sql/error.hpp"
#include "sql/postgres_wire/tokens.hpp"

namespace aques::sql {
namespace {

/// The copies of a CTE beside the one for each member of its clause.
constexpr size_t further_copies = 3;

/// What stands between two parentheses.
struct Group {
  bool is_cte = false;
  bool has_with = false;
  size_t ctes = 0;
  size_t tokens_in_ctes = 0;
  size_t other_tokens = 0;

  size_t tokens_with_copies() const { return other_tokens + tokens_in_ctes * (ctes + further_copies); }
};

}  // namespace

void check_cte_limits(const std::string& sql) {
  constexpr const char* hint = "keep some of the steps as tables, with CREATE TABLE name AS SELECT …";
  std::string stripped;
  const auto tokens = pg::tokenize(duckdb::Parser::StripUnicodeSpaces(sql, stripped) ? stripped : sql);
  const size_t most = max_copied_tokens + tokens.size() * (1 + further_copies);
  std::vector<Group> open(1);
  bool may_open_cte = false;
  for (const pg::Token& token : tokens) {
    if (token.is("(")) {
      open.push_back({.is_cte = may_open_cte});
    } else if (token.is(")") && open.size() > 1) {
      const Group closed = open.back();
      open.pop_back();
      (closed.is_cte ? open.back().tokens_in_ctes : open.back().other_tokens) += closed.tokens_with_copies();
      open.back().ctes += closed.is_cte ? 1 : 0;
    }
    Group& group = open.back();
    ++group.other_tokens;
    if (token.is("with")) group.has_with = true;
    may_open_cte = group.has_with && (token.is("as") || token.is("materialized"));
    if (group.ctes > max_ctes)
      throw Error(std::format("a WITH clause is past the limit of {} queries", max_ctes), hint);
    if (group.tokens_with_copies() > most)
      throw Error("the WITH clauses are past the limit of their length and nesting", hint);
  }
}

}  // namespace aques::sql

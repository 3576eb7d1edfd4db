#include "agents/gui/wire/command.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <span>
#include <utility>

#include "agents/gui/wire/errors.hpp"
#include "agents/gui/wire/limits.hpp"
#include "sql/bind/statement.hpp"
#include "sql/postgres_catalog/translation.hpp"

namespace aques::wire {
namespace {

using sql::pg::Token;
using enum Command::Kind;

constexpr std::array write_words{"create", "insert", "drop", "alter", "update", "delete", "truncate", "refresh"};

/// Reads one statement.
class Reader {
 public:
  /// `offset` counts the characters before its first token.
  Reader(std::span<const Token> tokens, size_t offset) : all_(tokens), rest_(tokens), offset_(offset) {}

  Command read() && {
    if (!transaction() && !setting() && !cursor() && !preparation()) {
      const bool writes = std::ranges::any_of(write_words, [&](const char* word) { return rest_[0].is(word); }) ||
                          std::ranges::adjacent_find(rest_, [](const Token& left, const Token& right) {
                            return left.is("insert") && right.is("into");
                          }) != rest_.end();
      is(writes ? write : query, writes ? "" : "SELECT");
      take_query();
    }
    if (!rest_.empty()) fail();
    return std::move(command_);
  }

 private:
  bool transaction() {
    if (accept("begin") || accept("start", "transaction")) {
      is(begin, all_[0].is("begin") ? "BEGIN" : "START TRANSACTION");
      skip_any("work", "transaction");
      read_modes("transaction");
    } else if (accept("commit") || accept("end") || accept("rollback") || accept("abort")) {
      all_[0].is("commit") || all_[0].is("end") ? is(commit, "COMMIT") : is(rollback, "ROLLBACK");
      skip_any("work", "transaction");
      command_.chains = !accept("and", "no", "chain") && accept("and", "chain");
      if (command_.kind == rollback && accept("to")) skip_any("savepoint"), is(rollback_to, "ROLLBACK", name());
    } else if (accept("savepoint")) {
      is(savepoint, "SAVEPOINT", name());
    } else if (accept("release")) {
      skip_any("savepoint");
      is(release, "RELEASE", name());
    }
    return command_.kind != empty;
  }

  void read_modes(const std::string& prefix) {
    for (command_.is_local = prefix == "transaction"; !rest_.empty();) {
      if (accept("isolation", "level")) {
        const bool is_one_word = !rest_.empty() && rest_[0].is("serializable");
        std::string level = name();
        command_.assignments.emplace_back(prefix + "_isolation", is_one_word ? level : level + " " + name());
      } else if (const bool only = accept("read", "only"); only || accept("read", "write")) {
        command_.assignments.emplace_back(prefix + "_read_only", only ? "on" : "off");
      } else if (!accept(",") && !accept("deferrable") && !accept("not", "deferrable")) {
        fail();
      }
    }
  }

  bool setting() {
    if (accept("set", "session", "characteristics", "as", "transaction")) {
      is(set, "SET");
      read_modes("default_transaction");
    } else if (accept("set", "transaction") || accept("set", "local", "transaction")) {
      is(set, "SET");
      read_modes("transaction");
    } else if (accept("set")) {
      is(set, "SET");
      command_.is_local = accept("local");
      if (rest_.size() > 1 && !rest_[1].is("authorization")) skip_any("session");
      std::string variable = variable_name();
      skip_any("to", "=");
      command_.assignments.emplace_back(std::move(variable),
                                        accept("default") || accept("local") ? std::nullopt : values());
    } else if (accept("reset", "all")) {
      is(reset_all, "RESET");
    } else if (accept("reset")) {
      is(set, "RESET");
      command_.assignments.emplace_back(variable_name(), std::nullopt);
    } else if (accept("discard", "all")) {
      is(discard_all, "DISCARD ALL");
    } else if (accept("discard") || accept("unlisten")) {
      is(accepted, all_[0].is("discard") ? "DISCARD" : "UNLISTEN");
      next();
    } else if (rest_.size() > 1 && rest_[0].is("show") && !rest_[1].is("tables") && !rest_.back().is("tables")) {
      next();
      show();
    }
    return command_.kind != empty;
  }

  void show() {
    is(query, "SHOW");
    command_.needs_translation = true;
    command_.sql = "SELECT name, setting, short_desc AS description FROM pg_settings ORDER BY 1";
    if (accept("all")) return;
    const std::string variable = variable_name();
    if (variable.find_first_of("'\"") != std::string::npos) fail();
    command_.sql = std::format("SELECT current_setting('{0}') AS \"{0}\"", variable);
  }

  std::string variable_name() {
    if (accept("time", "zone")) return "timezone";
    if (accept("transaction", "isolation", "level")) return "transaction_isolation";
    if (accept("session", "authorization")) return "session_authorization";
    if (accept("names")) return "client_encoding";
    if (accept("schema")) return "search_path";
    std::string variable = name();
    while (accept(".")) variable += "." + name();
    return variable;
  }

  std::optional<std::string> values() {
    std::string list;
    do {
      const Token token = next();
      list += token.is(",") ? ", " : token.kind == Token::Kind::quoted_name ? std::string(token.text) : token.value();
    } while (!rest_.empty());
    return list.starts_with('"') && list.find('"', 1) == list.size() - 1 ? list.substr(1, list.size() - 2) : list;
  }

  bool cursor() {
    if (accept("declare")) {
      is(declare, "DECLARE CURSOR", name());
      command_.is_binary = accept("binary");
      skip_any("insensitive", "asensitive");
      if (!accept("no", "scroll") && accept("scroll")) refuse_backward();
      if (!accept("cursor")) fail();
      command_.is_held = !accept("without", "hold") && accept("with", "hold");
      if (!accept("for") || rest_.empty()) fail();
      if (Reader(rest_, 0).is_session_or_write()) fail();
      take_query();
    } else if (accept("fetch") || accept("move")) {
      read_direction();
      skip_any("from", "in");
      all_[0].is("fetch") ? is(fetch, "FETCH", name()) : is(move, "MOVE", name());
    } else if (accept("close")) {
      accept("all") ? is(close, "CLOSE CURSOR ALL") : is(close, "CLOSE CURSOR", name());
    }
    return command_.kind != empty;
  }

  bool is_session_or_write() && { return rest_[0].is("declare") || std::move(*this).read().kind != query; }

  void read_direction() {
    if (rest_.size() == 1 || accept("next")) return;
    if (accept("prior") || accept("last") || accept("backward")) refuse_backward();
    command_.is_absolute = accept("first") || accept("absolute");
    const bool is_relative = accept("relative");
    skip_any("forward");
    if (accept("-")) refuse_backward();
    if (accept("all")) command_.rows = all_rows;
    if (!rest_.empty() && rest_[0].kind == Token::Kind::number) {
      const std::string_view digits = next().text;
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), command_.rows);
      if (end != digits.end() || error != std::errc()) fail();
    }
    if (all_[0].is("fetch") && (command_.rows == 0 || (is_relative && command_.rows > 1))) refuse_backward();
  }

  [[noreturn]] static void refuse_backward() {
    throw Refusal(code::wrong_state, "cursor can only scan forward", "use FETCH FORWARD on a cursor without SCROLL");
  }

  bool preparation() {
    if (accept("prepare")) {
      is(prepare, "PREPARE", name());
      if (accept("(")) read_types();
      if (!accept("as") || rest_.empty()) fail();
      take_query();
      command_.parameters = 0;
    } else if (accept("execute")) {
      is(execute, "EXECUTE", name());
      if (rest_.size() > 2 && rest_.back().is(")") && accept("(")) {
        command_.sql = "SELECT " + std::string(text_of(rest_.first(rest_.size() - 1)));
        rest_ = {};
      }
    } else if (accept("deallocate")) {
      skip_any("prepare");
      accept("all") ? is(deallocate, "DEALLOCATE ALL") : is(deallocate, "DEALLOCATE", name());
    }
    return command_.kind != empty;
  }

  /// Each without its precision, as `numeric` or `timestamp with time zone[]`.
  void read_types() {
    std::string type;
    for (unsigned depth = 1; depth > 0;) {
      const Token token = next();
      depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
      if (depth == 0 || (depth == 1 && token.is(","))) {
        command_.parameter_types.push_back(std::exchange(type, {}));
      } else if (depth == 1 && !token.is(")")) {
        type += (type.empty() || token.kind == Token::Kind::symbol ? "" : " ") + token.value();
      }
    }
  }

  void take_query() {
    command_.sql = text_of(rest_);
    command_.offset = position();
    command_.needs_translation = command_.kind != write && !rest_[0].is("explain") && sql::pg::needs_translation(rest_);
    for (const Token& token : std::exchange(rest_, {})) {
      if (token.kind != Token::Kind::parameter) continue;
      size_t number = max_parameters + 1;
      std::from_chars(token.text.begin() + 1, token.text.end(), number);
      if (number > max_parameters)
        throw Refusal(code::past_limit, std::format("there is a limit of {} parameters", max_parameters));
      command_.parameters = std::max(command_.parameters, number);
    }
  }

  void is(Command::Kind kind, const char* tag, std::string name = {}) {
    command_.kind = kind;
    command_.tag = tag;
    command_.name = std::move(name);
  }

  /// Takes these words, if they all come next.
  bool accept(auto... words) {
    size_t at = 0;
    if (rest_.size() < sizeof...(words) || !(rest_[at++].is(words) && ...)) return false;
    rest_ = rest_.subspan(at);
    return true;
  }
  void skip_any(auto... words) { std::ignore = (accept(words) || ...); }

  Token next() {
    if (rest_.empty()) fail();
    return std::exchange(rest_, rest_.subspan(1)).front();
  }

  std::string name() {
    const bool is_name =
        !rest_.empty() && (rest_[0].kind == Token::Kind::word || rest_[0].kind == Token::Kind::quoted_name);
    if (!is_name || rest_[0].value().empty()) fail();
    return next().value();
  }

  size_t position() const {
    return offset_ +
           count_characters({all_[0].text.begin(), rest_.empty() ? all_.back().text.end() : rest_[0].text.begin()});
  }

  [[noreturn]] void fail() const {
    Refusal refusal(code::syntax, rest_.empty() ? "syntax error at end of input"
                                                : std::format("syntax error at or near \"{}\"", rest_[0].text));
    refusal.position = position();
    throw refusal;
  }

  std::span<const Token> all_;
  std::span<const Token> rest_;
  size_t offset_;
  Command command_;
};

}  // namespace

size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::vector<Command> parse_commands(std::string_view text) {
  if (text.size() > sql::max_sql_bytes)
    throw Refusal(code::past_limit,
                  std::format("the SQL text is longer than the limit of {} MB", sql::max_sql_bytes >> 20));
  const std::vector<Token> tokens = sql::pg::tokenize(text);
  std::vector<Command> commands;
  const char* counted = text.begin();
  size_t offset = 0;
  for (const auto statement : sql::pg::split_statements(tokens)) {
    if (commands.size() == max_statements) {
      throw Refusal(code::past_limit, std::format("a message is past the limit of {} statements", max_statements));
    }
    const char* start = statement[0].text.begin();
    offset += count_characters({std::exchange(counted, start), start});
    commands.push_back(Reader(statement, offset).read());
  }
  return commands;
}

}  // namespace aques::wire

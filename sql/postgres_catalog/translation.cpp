#include "sql/postgres_catalog/translation.hpp"

#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/list.hpp>
#include <duckdb/parser/simplified_token.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include <algorithm>
#include <array>
#include <format>
#include <set>
#include <utility>

#include "sql/bind/cte_limits.hpp"
#include "sql/bind/syntax_walk.hpp"
#include "sql/error.hpp"
#include "sql/postgres_catalog/definitions.hpp"
#include "sql/postgres_catalog/facts.hpp"
#include "sql/postgres_wire/text_forms.hpp"

namespace aques::sql::pg {
namespace {

using namespace duckdb;
using Syntax = unique_ptr<ParsedExpression>;
using std::ranges::contains;

/// A function's expression may repeat its argument, so nested calls could grow without end.
constexpr size_t max_expanded_nodes = 200'000;
/// The number of each of the catalog's own tables. Only tables without rows refer to them.
constexpr int32_t catalog_table_oid = 1259;

constexpr std::array session_keywords{"current_user", "session_user", "current_role", "current_schema",
                                      "current_catalog"};
constexpr std::array session_functions{"current_database", "current_setting", "set_config", "pg_backend_pid"};
constexpr std::array numbered_types{"regclass", "regtype", "regnamespace", "regrole", "regproc", "regprocedure"};
constexpr std::array table_functions{"range", "generate_series", "unnest"};

bool names_catalog(const Token& token) {
  if (token.kind != Token::Kind::word && token.kind != Token::Kind::quoted_name) return false;
  const std::string name = token.value();
  return name == "information_schema" || name == "pg_catalog" || (name.starts_with("pg_") && catalog_table(name));
}

/// Replaces what DuckDB's grammar refuses, or reads as something else.
std::string respell(std::string_view sql, const std::vector<Token>& tokens, bool reads_catalog) {
  std::string text;
  size_t copied = 0;
  const auto is = [&](size_t at, std::string_view word) { return at < tokens.size() && tokens[at].is(word); };
  const auto replace = [&](size_t first, size_t last, std::string_view with) {
    text.append(sql, copied, tokens[first].text.data() - sql.data() - copied).append(with);
    copied = tokens[last].text.end() - sql.begin();
  };
  const auto name_at = [&](size_t at) { return at < tokens.size() ? tokens[at].value() : ""; };
  bool in_operator = false;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string word = tokens[at].kind == Token::Kind::word ? tokens[at].value() : "";
    const bool is_label = at > 0 && (is(at - 1, "as") || (is(at - 1, ".") && !is(at - 2, "pg_catalog")));
    size_t last = at;
    if (names_catalog(tokens[at]) && tokens[at].value() == "pg_catalog" && is(at + 1, ".")) {
      // Before a table it stays, since a CTE may have the same name.
      const bool is_table = catalog_table(name_at(at + 2)) && !is(at + 3, ".") && !is(at + 3, "(");
      if (!is_table) replace(at, ++last, "");
    } else if (word == "operator" && is(at + 1, "(")) {
      replace(at, ++last, " ");
      in_operator = true;
    } else if (is(at, ")") && std::exchange(in_operator, false)) {
      replace(at, last, " ");
    } else if (word == "collate") {
      const size_t end = at + (is(at + 2, ".") && name_at(at + 1) == "pg_catalog" ? 3 : 1);
      const std::string collation = name_at(end);
      if (collation == "default" || (reads_catalog && (collation == "C" || collation == "POSIX")))
        replace(at, last = end, "");
    } else if (is(at + 1, "(") && is(at + 2, ")") && catalog_table(word)) {
      replace(at, last += 2, word);
    } else if ((contains(session_keywords, word) || (word == "user" && reads_catalog)) && !is_label) {
      replace(at, last, std::format("\"{}\"{}", word == "user" ? "current_user" : word, is(at + 1, "(") ? "" : "()"));
    }
    at = last;
  }
  return text.append(sql, copied);
}

unique_ptr<SelectStatement> parse_query(const std::string& sql, bool keeps_case) {
  Parser parser({.preserve_identifier_case = keeps_case});
  parser.ParseQuery(sql);
  if (parser.statements.size() != 1 || parser.statements[0]->type != StatementType::SELECT_STATEMENT) {
    throw Error("PostgreSQL's catalog and functions are not supported outside a plain query");
  }
  return unique_ptr_cast<SQLStatement, SelectStatement>(std::move(parser.statements[0]));
}

/// A table's name as `catalog_table` takes it.
std::string catalog_name(const BaseTableRef& table) {
  const bool is_bare = table.schema_name.empty() || same_name(table.schema_name, "pg_catalog");
  return StringUtil::Lower((is_bare ? "" : table.schema_name + ".") + table.table_name);
}

/// A client's query, parsed.
struct Reading {
  Reading(const std::string& sql, const std::vector<Token>& tokens, bool as_catalog_query)
      : is_catalog_query(as_catalog_query),
        text(respell(sql, tokens, as_catalog_query)),
        query(parse_query(text, !as_catalog_query)) {
    walk(*query->node, {.table = [&](const unique_ptr<TableRef>& ref) {
      if (ref->type == TableReferenceType::BASE_TABLE && catalog_table(catalog_name(ref->Cast<BaseTableRef>())))
        catalog_places.insert(ref->query_location.GetIndex());
    }});
  }

  bool is_catalog_query;  // Only such a query gets PostgreSQL's meaning where DuckDB has another.
  std::string text;
  unique_ptr<SelectStatement> query;
  std::set<size_t> catalog_places;  // Where `text` names a table of the catalog, rather than a CTE.
};

/// Whether it asks for PostgreSQL's `~` or `format` by their full names.
bool asks_for_postgres(std::span<const Token> tokens) {
  for (size_t at = 0; at + 2 < tokens.size(); ++at) {
    const Token& name = tokens[at + 2];
    if (tokens[at].is("pg_catalog") && tokens[at + 1].is(".") && (name.is("format") || name.is("~") || name.is("!")))
      return true;
  }
  return false;
}

template <class Kind>
Kind* as(ParsedExpression& expr) {
  return expr.GetExpressionClass() == Kind::TYPE ? &expr.Cast<Kind>() : nullptr;
}

Syntax constant(Value value) { return make_uniq<ConstantExpression>(std::move(value)); }

template <class... Arguments>
Syntax call(const std::string& function, Arguments... arguments) {
  vector<Syntax> all;
  (all.push_back(std::move(arguments)), ...);
  return make_uniq<FunctionExpression>(function, std::move(all));
}

/// `regclass` for a cast to that type, and so on. Else empty.
std::string own_type(const LogicalType& type) {
  return type.id() == LogicalTypeId::USER ? StringUtil::Lower(UserType::GetTypeName(type)) : "";
}

/// Has a regclass or the like give its name rather than its number.
void show_as_name(Syntax& expr) {
  const auto* cast = as<CastExpression>(*expr);
  const std::string type = cast == nullptr ? "" : own_type(cast->cast_type);
  if (!contains(numbered_types, type)) return;
  const std::string alias = expr->GetAlias();
  expr->ClearAlias();
  expr = call(type + "_name", std::move(expr));
  expr->SetAlias(alias);
}

/// What PostgreSQL calls a column that has no alias.
std::string column_name(ParsedExpression& expr) {
  if (const auto* column = as<ColumnRefExpression>(expr)) return column->GetColumnName();
  if (const auto* cast = as<CastExpression>(expr)) return column_name(*cast->child);
  const auto* function = as<FunctionExpression>(expr);
  if (function == nullptr || function->is_operator) return "?column?";
  return function->function_name == "count_star" ? "count" : function->function_name;
}

/// The columns that give the result's their names.
std::span<Syntax> result_columns(QueryNode& node) {
  if (node.type == QueryNodeType::CTE_NODE) return result_columns(*node.Cast<CTENode>().child);
  if (node.type == QueryNodeType::SET_OPERATION_NODE) return result_columns(*node.Cast<SetOperationNode>().left);
  if (node.type != QueryNodeType::SELECT_NODE) return {};
  return node.Cast<SelectNode>().select_list;
}

/// Whether it is a call, perhaps cast, of a function that only PostgreSQL has or gives this meaning.
bool is_postgres_call(ParsedExpression& expr) {
  if (const auto* cast = as<CastExpression>(expr)) return is_postgres_call(*cast->child);
  const auto* function = as<FunctionExpression>(expr);
  if (function == nullptr) return false;
  const std::string& name = function->function_name;
  return contains(session_keywords, name) || contains(session_functions, name) || catalog_function(name);
}

/// Whether it is a list of calls of `set_config`, each of which is sure to run once.
bool only_sets(QueryNode& node) {
  if (node.type != QueryNodeType::SELECT_NODE || !node.modifiers.empty()) return false;
  const auto& select = node.Cast<SelectNode>();
  return select.from_table->type == TableReferenceType::EMPTY_FROM && !select.where_clause && !select.having &&
         !select.qualify && !select.sample && std::ranges::all_of(select.select_list, [](const Syntax& column) {
           const auto* function = as<FunctionExpression>(*column);
           return function != nullptr && function->function_name == "set_config";
         });
}

/// A DOUBLE would be printed as a DECIMAL, and a DECIMAL without a fraction as an integer.
Syntax with_its_type(const Value& value) {
  const LogicalType& type = value.type();
  const bool is_whole = type.id() == LogicalTypeId::DECIMAL && DecimalType::GetScale(type) == 0;
  if (type.id() != LogicalTypeId::DOUBLE && !is_whole) return nullptr;
  return make_uniq<CastExpression>(type, constant(value.ToString()));
}

Value reserved_words() {
  vector<Value> words;
  for (const auto& [word, category] : Parser::KeywordList()) {
    const bool names_no_column =
        category == KeywordCategory::KEYWORD_RESERVED || category == KeywordCategory::KEYWORD_TYPE_FUNC;
    if (names_no_column) words.emplace_back(word);
  }
  return Value::LIST(LogicalType::VARCHAR, std::move(words));
}

class Translator {
 public:
  Translator(std::span<const std::optional<std::string>> parameters, const SessionFacts& session, Facts& facts,
             Reading reading)
      : parameters_(parameters), session_(session), facts_(facts), reading_(std::move(reading)) {}

  Translation translate() && {
    QueryNode& node = *reading_.query->node;
    const std::string original = node.ToString();
    may_set_ = only_sets(node);
    std::vector<std::pair<Syntax*, std::string>> unnamed;
    for (Syntax& column : result_columns(node)) {
      const bool is_named = column->HasAlias() || as<ColumnRefExpression>(*column) || as<StarExpression>(*column);
      if (!is_named && (reading_.is_catalog_query || is_postgres_call(*column))) column->SetAlias(column_name(*column));
      if (!column->HasAlias()) unnamed.emplace_back(&column, column->ToString());
      show_as_name(column);
    }
    query(node);
    // DuckDB names a column by its text, so one that has changed is given the name that it had.
    for (const auto& [column, text] : unnamed) {
      if (!as<StarExpression>(**column) && (*column)->ToString() != text) (*column)->SetAlias(text);
    }
    std::string& sql = result_.sql = node.ToString();
    if (sql == original) sql = reading_.text;
    if (with_.empty()) return std::move(result_);
    const size_t opening = sql.starts_with("WITH RECURSIVE ") ? 15 : sql.starts_with("WITH ") ? 5 : 0;
    sql.insert(opening, opening == 0 ? "WITH " + with_ + " " : with_ + ", ");
    return std::move(result_);
  }

 private:
  void query(QueryNode& node) {
    ParsedExpressionIterator::EnumerateQueryNodeChildren(
        node, [&](Syntax& expr) { expression(expr); }, [&](TableRef& ref) { table(ref); });
  }

  void table(TableRef& ref) {
    if (ref.type == TableReferenceType::TABLE_FUNCTION && reading_.is_catalog_query) {
      // In PostgreSQL any function can stand in FROM, and its alias names its one column too.
      Syntax& function = ref.Cast<TableFunctionRef>().function;
      const auto* known = as<FunctionExpression>(*function);
      if (known == nullptr || !contains(table_functions, known->function_name)) {
        function = call("unnest", call("list_value", std::move(function)));
      }
      if (ref.column_name_alias.empty() && !ref.alias.empty()) ref.column_name_alias = {ref.alias};
    }
    if (ref.type != TableReferenceType::BASE_TABLE) return;
    auto& base = ref.Cast<BaseTableRef>();
    if (depth_ == 0 &&
        !(ref.query_location.IsValid() && reading_.catalog_places.contains(ref.query_location.GetIndex())))
      return;
    const std::string name = catalog_name(base);
    if (!provide(name)) return;
    if (ref.alias.empty()) ref.alias = base.table_name;
    base.catalog_name = base.schema_name = "";
    base.table_name = "catalog " + name;
  }

  /// Puts the table in the WITH clause, after those that it reads. False if the catalog has no such table.
  bool provide(const std::string& name) {
    std::optional<std::string> sql = catalog_table(name);
    const std::string_view shape = depth_ > 0 ? Facts::shape(name) : "";
    if (!sql && shape.empty()) return false;
    if (!provided_.insert(name).second) return true;
    if (sql) {
      const auto definition = parse_query(*sql, true);
      ++depth_;
      query(*definition->node);
      --depth_;
      sql = definition->node->ToString();
    } else {
      result_.facts.push_back(facts_.rows(name));
      sql = std::format("SELECT unnest(from_json(${}, '{}'), recursive := true)",
                        parameters_.size() + result_.facts.size(), shape);
    }
    with_ += std::format("{}\"catalog {}\" AS ({})", with_.empty() ? "" : ", ", name, *sql);
    return true;
  }

  void expression(Syntax& expr) {
    if (auto* cast = as<CastExpression>(*expr); cast && cast->cast_type == LogicalType::VARCHAR)
      show_as_name(cast->child);
    if (reading_.is_catalog_query && depth_ == 0) search_with_tilde(*expr);
    ParsedExpressionIterator::EnumerateChildren(*expr, [&](Syntax& part) { expression(part); });
    Syntax replacement;
    if (const auto* given = as<ConstantExpression>(*expr)) replacement = with_its_type(given->value);
    if (auto* subquery = as<SubqueryExpression>(*expr)) query(*subquery->subquery->node);
    if (auto* cast = as<CastExpression>(*expr)) replacement = conversion(*cast);
    if (auto* function = as<FunctionExpression>(*expr)) replacement = application(*function);
    if (auto* column = as<ColumnRefExpression>(*expr); column && column->column_names.size() == 3) {
      if (column->column_names[0] == "information_schema") column->column_names.erase_at(0);
    }
    if (!replacement) return;
    replacement->SetAlias(expr->GetAlias());
    expr = std::move(replacement);
  }

  /// PostgreSQL's `~` searches a text. DuckDB parses it as SIMILAR TO, which matches the whole.
  void search_with_tilde(ParsedExpression& expr) const {
    const optional_idx place = expr.GetQueryLocation();
    if (!place.IsValid() || place.GetIndex() >= reading_.text.size()) return;
    const char sign = reading_.text[place.GetIndex()];
    const bool is_negated = sign == '!' && expr.GetExpressionType() == ExpressionType::OPERATOR_NOT;
    if (sign != '~' && !is_negated) return;
    auto* match = as<FunctionExpression>(is_negated ? *expr.Cast<OperatorExpression>().children[0] : expr);
    if (match != nullptr && match->function_name == "regexp_full_match") match->function_name = "regexp_matches";
  }

  std::optional<std::string> text_of(ParsedExpression& expr) const {
    if (const auto* given = as<ConstantExpression>(expr); given && given->value.type() == LogicalType::VARCHAR) {
      return given->value.ToString();
    }
    const auto* parameter = as<ParameterExpression>(expr);
    const size_t number =
        parameter == nullptr || depth_ > 0 ? 0 : std::strtoul(parameter->identifier.c_str(), nullptr, 10);
    return number >= 1 && number <= parameters_.size() ? parameters_[number - 1].value_or("")
                                                       : std::optional<std::string>();
  }

  /// `'{a,b}'` becomes `['a', 'b']`.
  void read_array(Syntax& expr) const {
    const auto elements = as<ConstantExpression>(*expr) ? parse_array(text_of(*expr).value_or("")) : std::nullopt;
    if (!elements) return;
    vector<Value> values;
    for (const auto& element : *elements) values.push_back(element ? Value(*element) : Value(LogicalType::VARCHAR));
    expr = constant(Value::LIST(LogicalType::VARCHAR, std::move(values)));
  }

  Syntax conversion(CastExpression& cast) {
    const bool is_list = cast.cast_type.id() == LogicalTypeId::LIST;
    const std::string type = own_type(is_list ? ListType::GetChildType(cast.cast_type) : cast.cast_type);
    if (is_list) read_array(cast.child);
    if (type == "name" || (is_list && contains(numbered_types, type))) {
      cast.cast_type = is_list ? LogicalType::LIST(LogicalType::VARCHAR) : LogicalType::VARCHAR;
    }
    if (is_list || !contains(numbered_types, type)) return nullptr;
    const std::string name = StringUtil::Replace(text_of(*cast.child).value_or(""), "pg_catalog.", "");
    if (type == "regclass" && catalog_table(name)) return constant(Value::INTEGER(catalog_table_oid));
    return application(call("to_" + type, std::move(cast.child))->Cast<FunctionExpression>());
  }

  Syntax application(FunctionExpression& function) {
    const std::string name = function.function_name;
    auto& arguments = function.children;
    if (name == "session_user") return constant(session_.user);
    if (name == "current_database") return constant(session_.database);
    if (name == "pg_backend_pid") return constant(Value::INTEGER(session_.process_id));
    if (name == "is_administrator" && depth_ > 0) return constant(Value::BOOLEAN(session_.is_administrator));
    if (name == "reserved_words" && depth_ > 0) return constant(reserved_words());
    if (name == "current_setting" || name == "set_config") return setting(name, arguments);
    if (const auto sql = catalog_function(name)) return expand(name, *sql, arguments);
    if (!reading_.is_catalog_query || arguments.empty()) return nullptr;
    if (name == "unnest") read_array(arguments[0]);
    if (name == "~*") return expand(name, "regexp_matches($1, $2, 'i')", arguments);
    if (name == "!~*") return expand(name, "NOT regexp_matches($1, $2, 'i')", arguments);
    return name == "format" ? formatting(arguments) : nullptr;
  }

  Syntax setting(const std::string& function, vector<Syntax>& arguments) {
    const auto text_at = [&](size_t place) {
      if (place >= arguments.size()) throw Error("function " + function + " needs more arguments");
      const auto* cast = as<CastExpression>(*arguments[place]);
      const bool is_flag = cast != nullptr && cast->cast_type == LogicalType::BOOLEAN;
      const auto text = text_of(is_flag ? *cast->child : *arguments[place]);
      if (!text) throw Error(function + " is not supported with arguments that are computed");
      return *text;
    };
    const std::string name = StringUtil::Lower(text_at(0));
    const auto found = session_.settings.find(name);
    if (function == "set_config" && may_set_) {
      const bool is_local =
          !text_at(2).empty() && BooleanValue::Get(Value(text_at(2)).DefaultCastAs(LogicalType::BOOLEAN));
      return constant(result_.assignments.emplace_back(name, text_at(1), is_local).value);
    }
    // Elsewhere it might not run, which does not matter if it would change nothing.
    if (function == "set_config" && (found == session_.settings.end() || found->second != text_at(1)))
      throw Error("set_config is not supported within a larger query", "send SELECT set_config(…) by itself");
    if (found != session_.settings.end()) return constant(found->second);
    if (arguments.size() > 1 || name.empty()) return constant(Value(LogicalType::VARCHAR));
    throw Error("unrecognized configuration parameter \"" + name + "\"");
  }

  /// `format('%I.%s', a, b)` becomes `concat(quote_ident(a), '.', b)`.
  Syntax formatting(vector<Syntax>& arguments) {
    const std::string pattern = text_of(*arguments[0]).value_or("");
    if (!pattern.contains('%')) return nullptr;
    std::string sql = "concat('";
    size_t used = 1;
    for (size_t at = 0; at < pattern.size(); ++at) {
      const bool is_mark = pattern[at] == '%';
      if (is_mark) ++at;
      if (!is_mark || pattern[at] == '%') {
        sql.append(pattern[at] == '\'' ? 2 : 1, pattern[at]);
      } else if (std::string_view("sIL").contains(pattern[at])) {
        const char* quoting = pattern[at] == 'I' ? "quote_ident" : pattern[at] == 'L' ? "quote_literal" : "";
        sql += std::format("', {}(${}), '", quoting, ++used);
      } else {
        throw Error("format is not supported with other marks than %s, %I and %L");
      }
    }
    return expand("format", sql + "')", arguments);
  }

  Syntax expand(const std::string& name, const std::string& sql, const vector<Syntax>& arguments) {
    Syntax body = std::move(Parser::ParseExpressionList(sql).at(0));
    ++depth_;
    expression(body);
    --depth_;
    rewrite_parts(body, [&](Syntax& part) {
      const auto* parameter = as<ParameterExpression>(*part);
      if (parameter == nullptr) return;
      const size_t number = parameter->identifier == "last" ? arguments.size() : std::stoul(parameter->identifier);
      if (number < 1 || number > arguments.size()) throw Error("function " + name + " needs more arguments");
      part = arguments[number - 1]->Copy();
      rewrite_parts(part, [&](Syntax&) {
        if (++expanded_nodes_ > max_expanded_nodes) throw Error("calls of " + name + " are nested past the limit");
      });
    });
    return body;
  }

  std::span<const std::optional<std::string>> parameters_;
  const SessionFacts& session_;
  Facts& facts_;
  Reading reading_;
  bool may_set_ = false;
  unsigned depth_ = 0;  // Above 0 within our own definitions, which alone see the facts.
  size_t expanded_nodes_ = 0;
  std::set<std::string> provided_;
  std::string with_;
  Translation result_;
};

}  // namespace

bool needs_translation(std::span<const Token> tokens) {
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (names_catalog(tokens[at])) return true;
    if (tokens[at].kind != Token::Kind::word) continue;
    const std::string word = tokens[at].value();
    if (contains(session_keywords, word) || (at > 0 && tokens[at - 1].is(":") && contains(numbered_types, word)))
      return true;
    const bool is_called = at + 1 < tokens.size() && tokens[at + 1].is("(");
    if (is_called && (contains(session_functions, word) || catalog_function(word))) return true;
  }
  return false;
}

Translation translate(const std::string& given, std::span<const std::optional<std::string>> parameters,
                      const SessionFacts& session, Inventory* inventory) {
  check_cte_limits(given);
  std::string stripped;  // The parser would do this itself, and its positions would be off.
  const std::string& sql = Parser::StripUnicodeSpaces(given, stripped) ? stripped : given;
  const std::vector<Token> tokens = tokenize(sql);
  std::set<std::string> mentioned;
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::string && token.kind != Token::Kind::number) continue;
    mentioned.insert(StringUtil::Replace(token.value(), "\\_", "_"));  // JDBC asks for a name with LIKE.
  }
  for (const auto& parameter : parameters) mentioned.insert(parameter.value_or(""));
  Facts facts(session, inventory, std::move(mentioned));
  try {
    Reading reading(sql, tokens, asks_for_postgres(tokens));
    if (!reading.is_catalog_query && !reading.catalog_places.empty()) reading = Reading(sql, tokens, true);
    return Translator(parameters, session, facts, std::move(reading)).translate();
  } catch (const duckdb::Exception& exception) {
    throw to_error(exception);
  }
}

}  // namespace aques::sql::pg

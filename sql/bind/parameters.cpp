#include "sql/bind/parameters.hpp"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/types/blob.hpp>
#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/keyword_helper.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>
#include <duckdb/planner/planner.hpp>

#include <algorithm>
#include <array>
#include <format>

#include "sql/bind/syntax_walk.hpp"
#include "sql/bind/write_statement.hpp"
#include "sql/error.hpp"
#include "sql/postgres_wire/text_forms.hpp"
#include "sql/types.hpp"

namespace aques::sql {
namespace {

using namespace duckdb;
using Syntax = unique_ptr<ParsedExpression>;
using Values = case_insensitive_map_t<BoundParameterData>;

/// Where the binder gives up for want of a type, so many parameters are settled one by one, and then all the rest.
constexpr size_t max_guesses = 8;
constexpr std::string_view digits = "0123456789";

void visit_statement(SQLStatement& statement, const Rewrite& visit) {
  SelectStatement* select = nullptr;
  if (statement.type == StatementType::SELECT_STATEMENT) select = &statement.Cast<SelectStatement>();
  if (statement.type == StatementType::INSERT_STATEMENT)
    select = statement.Cast<InsertStatement>().select_statement.get();
  if (statement.type == StatementType::CREATE_STATEMENT) {
    CreateInfo& info = *statement.Cast<CreateStatement>().info;
    if (info.type == CatalogType::TABLE_ENTRY) select = info.Cast<CreateTableInfo>().query.get();
  }
  if (select != nullptr) rewrite_parts(*select->node, visit);
}

/// The place in `parameters` of the one that `expr` is, if it is one.
std::optional<size_t> place_of(const ParsedExpression& expr, const Parameters& parameters) {
  if (expr.GetExpressionClass() != ExpressionClass::PARAMETER) return std::nullopt;
  const size_t number = std::strtoul(expr.Cast<ParameterExpression>().identifier.c_str(), nullptr, 10);
  if (number < 1 || number > parameters.size()) {
    throw Error("the query has a parameter, " + expr.ToString() + ", and no value for it");
  }
  return number - 1;
}

/// If `expr` is `x = ANY(list)`, the list. The parser has made that `x = ANY(SELECT UNNEST(list))`.
Syntax* list_of_any(ParsedExpression& expr) {
  if (expr.GetExpressionClass() != ExpressionClass::SUBQUERY) return nullptr;
  auto& any = expr.Cast<SubqueryExpression>();
  if (any.subquery_type != SubqueryType::ANY || any.comparison_type != ExpressionType::COMPARE_EQUAL ||
      any.subquery->node->type != QueryNodeType::SELECT_NODE) {
    return nullptr;
  }
  auto& select = any.subquery->node->Cast<SelectNode>();
  if (select.select_list.size() != 1 || select.select_list[0]->GetExpressionClass() != ExpressionClass::FUNCTION)
    return nullptr;
  auto& arguments = select.select_list[0]->Cast<FunctionExpression>().children;
  const bool is_bare = arguments.size() == 1 && select.ToString() == "SELECT unnest(" + arguments[0]->ToString() + ")";
  return is_bare ? arguments.data() : nullptr;
}

/// Puts `x IN (members)` in the place of `x = ANY(...)`.
void become_in(Syntax& any, vector<Syntax> members) {
  members.insert(members.begin(), std::move(any->Cast<SubqueryExpression>().child));
  const std::string alias = any->GetAlias();
  any = make_uniq<OperatorExpression>(ExpressionType::COMPARE_IN, std::move(members));
  any->SetAlias(alias);
}

bool is_known(const LogicalType& type) {
  return !TypeVisitor::Contains(type, [](const LogicalType& part) {
    return !part.IsValid() || part.id() == LogicalTypeId::ANY || part.id() == LogicalTypeId::TEMPLATE ||
           (part.id() == LogicalTypeId::DECIMAL && !part.AuxInfo());
  });
}

bool is_number(std::string_view text) {
  text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  return text.find_first_of(digits) != std::string_view::npos &&
         text.find_first_not_of("0123456789.") == std::string_view::npos && std::ranges::count(text, '.') <= 1;
}

/// A number with all its digits, so that `price > $1` is not decided by a rounded one.
Value exact_number(const std::string& text) {
  const size_t point = std::min(text.find('.'), text.size());
  const size_t scale = text.size() - std::min(point + 1, text.size());
  const size_t width = std::max<size_t>(point - std::min(text.find_first_of("123456789"), point) + scale, 1);
  const bool fits = is_number(text) && width <= DecimalType::MaxWidth();
  return Value(text).DefaultCastAs(fits ? LogicalType::DECIMAL(width, scale) : LogicalType::DOUBLE);
}

/// Drivers add their zone's offset to any date or time, and PostgreSQL ignores it where the type has no zone.
std::string without_offset(const std::string& text) {
  const size_t sign = text.find_last_of("+-");
  if (sign == std::string::npos || text.find_first_of(" :") > sign) return text;
  const size_t end = std::min(text.find_first_not_of("0123456789:", sign + 1), text.size());
  return text.substr(0, text.find_last_not_of(' ', sign - 1) + 1) + text.substr(end);
}

Value read_bytes(const std::string& text) {
  if (!text.starts_with("\\x")) return Value::BLOB_RAW(text);
  std::string bytes;
  for (size_t at = 2; at < text.size(); at += 2) {
    const int high = Blob::HEX_MAP[static_cast<uint8_t>(text[at])];
    const int low = Blob::HEX_MAP[static_cast<uint8_t>(text[at + 1])];
    if (high < 0 || low < 0) throw Error("a parameter's bytes are malformed hexadecimal");
    bytes += static_cast<char>(high * 16 + low);
  }
  return Value::BLOB_RAW(bytes);
}

Value read_value(ClientContext& context, const std::optional<std::string>& text, const LogicalType& type) {
  if (!text) return Value(type);
  if (type.id() == LogicalTypeId::DECIMAL || (type.IsIntegral() && text->contains('.'))) return exact_number(*text);
  switch (type.id()) {
    case LogicalTypeId::ENUM: return {*text};
    case LogicalTypeId::INTERVAL: return Value(StringUtil::Replace(*text, " +", " ")).DefaultCastAs(type);
    case LogicalTypeId::BLOB: return read_bytes(*text);
    case LogicalTypeId::DATE:
    case LogicalTypeId::TIME:
    case LogicalTypeId::TIMESTAMP_SEC:
    case LogicalTypeId::TIMESTAMP_MS:
    case LogicalTypeId::TIMESTAMP_NS:
    case LogicalTypeId::TIMESTAMP: {
      const std::string plain = without_offset(*text);
      const bool is_bc = plain.ends_with(" BC");
      const size_t day_end = plain.find(' ');
      return Value(is_bc ? plain.substr(0, day_end) + " (BC)" + plain.substr(day_end, plain.size() - 3 - day_end)
                         : plain)
          .DefaultCastAs(type);
    }
    case LogicalTypeId::LIST:
      if (const auto elements = pg::parse_array(*text)) {
        LogicalType common = ListType::GetChildType(type);
        vector<Value> values;
        for (const auto& element : *elements)
          values.push_back(read_value(context, element, ListType::GetChildType(type)));
        if (common.id() == LogicalTypeId::DECIMAL && !values.empty()) common = LogicalType::SQLNULL;
        for (const Value& value : values) common = LogicalType::ForceMaxLogicalType(common, value.type());
        return Value::LIST(common, std::move(values));
      }
      [[fallthrough]];
    default: return Value(*text).CastAs(context, type);
  }
}

/// Finds the types that a statement's parameters get from their places in it.
class Inference {
 public:
  /// With `has_values`, it can use them.
  Inference(ClientContext& context, const SQLStatement& statement, const Parameters& parameters, bool has_values)
      : context_(context),
        parameters_(parameters),
        has_values_(has_values),
        statement_(statement.Copy()),
        types_(parameters.size(), LogicalType::UNKNOWN),
        uses_(parameters.size(), Use::none) {
    for (size_t place = 0; place < parameters.size(); ++place) {
      if (!parameters[place].type.empty()) types_[place] = parse_type(parameters[place].type);
    }
    visit_statement(*statement_, [&](Syntax& expr) { note_use(expr); });
  }

  Signature run() && {
    for (size_t round = 0;; ++round) {
      Planner planner(context_);
      planner.CreatePlan(attempt(planner.parameter_data));
      for (const auto& [identifier, data] : planner.value_map) adopt(std::stoul(identifier) - 1, data->return_type);
      const bool is_bound = planner.plan && std::ranges::all_of(planner.types, is_known);
      if (is_bound && !has_open()) return signature(planner);
      if (!guess(is_bound || round >= max_guesses) && !is_bound && std::exchange(gives_nulls_, true)) {
        throw Error("could not determine the types of the parameters", "cast them, as in $1::integer");
      }
    }
  }

 private:
  enum class Use : uint8_t { none, plain, operand, bound, members };

  void note_use(Syntax& expr) {
    if (const auto place = place_of(*expr, parameters_); place && uses_[*place] == Use::none)
      uses_[*place] = Use::plain;
    if (Syntax* list = list_of_any(*expr)) {
      const auto place = place_of(**list, parameters_);
      if (!place || !parameters_[*place].type.empty()) return;
      uses_[*place] = Use::members;
      vector<Syntax> stand_in;
      stand_in.push_back(std::move(*list));
      return become_in(expr, std::move(stand_in));
    }
    if (expr->GetExpressionClass() != ExpressionClass::FUNCTION) return;
    const auto& function = expr->Cast<FunctionExpression>();
    const bool counts = function.function_name == "range" || function.function_name == "generate_series";
    if (!counts && !std::ranges::contains(std::array{"+", "-", "*", "/", "//", "%"}, function.function_name)) return;
    for (const auto& operand : function.children) {
      if (const auto place = place_of(*operand, parameters_)) uses_[*place] = counts ? Use::bound : Use::operand;
    }
  }

  /// The statement with each parameter whose type is known given a value, or else cast to that type.
  unique_ptr<SQLStatement> attempt(Values& values) const {
    auto copy = statement_->Copy();
    visit_statement(*copy, [&](Syntax& expr) {
      const auto place = place_of(*expr, parameters_);
      if (!place || is_open(*place)) return;
      const std::string identifier = std::to_string(*place + 1);
      const LogicalType& type = types_[*place];
      if (has_values_ || gives_nulls_) {
        const bool is_given = has_values_ && uses_[*place] != Use::members;
        values.try_emplace(identifier, read_value(context_, is_given ? parameters_[*place].value : std::nullopt, type));
        return;
      }
      const std::string alias = expr->GetAlias();
      expr = make_uniq<CastExpression>(type, std::move(expr));
      expr->SetAlias(alias);
    });
    return copy;
  }

  bool is_open(size_t place) const { return uses_[place] != Use::none && types_[place].id() == LogicalTypeId::UNKNOWN; }
  bool has_open() const {
    for (size_t place = 0; place < types_.size(); ++place) {
      if (is_open(place)) return true;
    }
    return false;
  }

  void adopt(size_t place, const LogicalType& type) {
    if (is_open(place) && is_known(type) && type.id() != LogicalTypeId::SQLNULL) types_[place] = type;
  }

  static LogicalType likely_type(Use use, const std::string& text) {
    if (!is_number(text) || (use != Use::operand && use != Use::bound)) return LogicalType::VARCHAR;
    if (use == Use::bound) return LogicalType::BIGINT;
    const bool is_small = !text.contains('.') && text.size() <= std::numeric_limits<int32_t>::digits10;
    return is_small ? LogicalType::INTEGER : parse_type("DECIMAL");
  }

  /// Takes the first parameter without a type, or all of them, for a number or a text. False if there is none.
  bool guess(bool all) {
    bool has_guessed = false;
    for (size_t place = 0; place < types_.size() && (all || !has_guessed); ++place) {
      if (!is_open(place)) continue;
      types_[place] = likely_type(uses_[place], parameters_[place].value.value_or("0.0"));
      has_guessed = true;
    }
    return has_guessed;
  }

  Signature signature(const Planner& planner) const {
    Signature found;
    for (size_t place = 0; place < types_.size(); ++place) {
      const LogicalType& type =
          types_[place].id() == LogicalTypeId::UNKNOWN ? LogicalType(LogicalType::VARCHAR) : types_[place];
      found.parameters.push_back(type_text(uses_[place] == Use::members ? LogicalType::LIST(type) : type));
    }
    for (size_t i = 0; i < planner.names.size(); ++i)
      found.columns.push_back({planner.names[i], type_text(planner.types[i])});
    return found;
  }

  ClientContext& context_;
  const Parameters& parameters_;
  bool has_values_;
  bool gives_nulls_ = false;  // Some function wants a constant where a parameter stands.
  unique_ptr<SQLStatement> statement_;
  std::vector<LogicalType> types_;
  std::vector<Use> uses_;
};

}  // namespace

Values parameter_values(ClientContext& context, SQLStatement& statement, const Parameters& parameters) {
  Values values;
  std::vector<std::string> types;
  if (std::ranges::contains(parameters, "", &Parameter::type))
    types = Inference(context, statement, parameters, true).run().parameters;
  for (size_t place = 0; place < parameters.size(); ++place) {
    const auto& [type, text] = parameters[place];
    values.try_emplace(std::to_string(place + 1),
                       read_value(context, text, parse_type(type.empty() ? types[place] : type)));
  }
  statement.named_param_map.clear();
  for (size_t place = 0; place < parameters.size(); ++place)
    statement.named_param_map[std::to_string(place + 1)] = place + 1;
  // Sources find the members of a list by their indexes only if it is written out.
  visit_statement(statement, [&](Syntax& expr) {
    place_of(*expr, parameters);
    const Syntax* list = list_of_any(*expr);
    const auto place = list == nullptr ? std::nullopt : place_of(**list, parameters);
    if (!place) return;
    const Value& value = values.at(std::to_string(*place + 1)).GetValue();
    if (value.type().id() != LogicalTypeId::LIST || value.IsNull() || ListValue::GetChildren(value).empty()) return;
    vector<Syntax> members;
    for (const Value& member : ListValue::GetChildren(value)) members.push_back(make_uniq<ConstantExpression>(member));
    become_in(expr, std::move(members));
  });
  return values;
}

unique_ptr<SQLStatement> query_like(unique_ptr<SQLStatement> write) {
  const WriteStatement parsed = as_write(std::move(write));
  auto* insert = parsed.command == "INSERT" ? &parsed.statement->Cast<InsertStatement>() : nullptr;
  auto rows = insert == nullptr || !insert->select_statement ? nullptr : insert->GetValuesList();
  if (!rows && parsed.query != nullptr) return std::move(*parsed.query);

  // `INSERT INTO t (a, b) VALUES ($1, $2)` becomes `SELECT #1 = $1, #2 = $2 FROM (SELECT a, b FROM t)`.
  std::string columns;
  for (const auto& name : rows ? insert->columns : vector<string>())
    columns += KeywordHelper::WriteQuoted(name, '"') + ",";
  Parser parser;
  parser.ParseQuery(!rows ? "SELECT 1"
                          : std::format("SELECT 1 FROM (SELECT {} FROM {}.{})", columns.empty() ? "*" : columns,
                                        store_source, KeywordHelper::WriteQuoted(parsed.table, '"')));
  auto& comparisons = parser.statements[0]->Cast<SelectStatement>().node->Cast<SelectNode>().select_list;
  for (size_t row = 0; rows && row < rows->values.size(); ++row) {
    for (size_t column = 0; column < rows->values[row].size(); ++column) {
      Syntax& value = rows->values[row][column];
      if (!value->HasParameter()) continue;
      comparisons.push_back(value->GetExpressionClass() != ExpressionClass::PARAMETER
                                ? std::move(value)
                                : make_uniq<ComparisonExpression>(ExpressionType::COMPARE_EQUAL,
                                                                  make_uniq<PositionalReferenceExpression>(column + 1),
                                                                  std::move(value)));
    }
  }
  return std::move(parser.statements[0]);
}

Signature signature_of(ClientContext& context, const SQLStatement& statement, const Parameters& parameters) {
  return Inference(context, statement, parameters, false).run();
}

}  // namespace aques::sql

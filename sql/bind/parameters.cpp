#include "sql/bind/parameters.hpp"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/types/blob.hpp>
#include <duckdb/common/types/decimal.hpp>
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
#include <charconv>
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

/// A number as it is written: its digits without leading zeros, over ten to the power of `scale`.
struct Numeral {
  bool is_negative = false;
  std::string digits;
  int64_t scale = 0;
};

/// Takes the sign off `text`. True if it was a minus.
bool take_sign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative || text.starts_with('+') ? 1 : 0);
  return is_negative;
}

bool is_digits(std::string_view text) { return !text.empty() && text.find_first_not_of(digits) == std::string::npos; }

std::optional<Numeral> read_numeral(std::string padded) {
  StringUtil::Trim(padded);
  std::string_view text = padded;
  Numeral number{.is_negative = take_sign(text)};
  const size_t mark = text.find_first_of("eE");
  number.digits = text.substr(0, mark);
  if (const size_t point = number.digits.find('.'); point != std::string::npos)
    number.scale = static_cast<int64_t>(number.digits.erase(point, 1).size() - point);
  if (!is_digits(number.digits)) return std::nullopt;
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  if (mark == std::string::npos) return number;
  text.remove_prefix(mark + 1);
  const bool divides = take_sign(text);
  if (!is_digits(text)) return std::nullopt;
  int32_t exponent = std::numeric_limits<int32_t>::max();
  std::from_chars(text.begin(), text.end(), exponent);
  number.scale += divides ? exponent : -exponent;
  return number;
}

[[noreturn]] void refuse_digits() {
  throw Error("a numeric parameter is out of range: it needs more than 38 digits", "round it, or send it as float8");
}

/// A number with all its digits, so that `price > $1` is not decided by a rounded one.
Value exact_number(const std::string& text) {
  auto number = read_numeral(text);
  if (!number) {
    Value special = Value(text).DefaultCastAs(LogicalType::DOUBLE);
    if (Value::IsFinite(DoubleValue::Get(special))) throw Error("a numeric parameter is malformed");
    return special;
  }
  auto& [is_negative, figures, scale] = *number;
  const int64_t most = DecimalType::MaxWidth();
  const auto width = [&] { return std::max({std::ssize(figures) - std::min<int64_t>(scale, 0), scale, int64_t{1}}); };
  if (figures.empty()) scale = std::clamp<int64_t>(scale, 0, most);
  for (; width() > most && scale > 0 && figures.ends_with('0'); --scale) figures.pop_back();
  if (width() > most + (scale > 0 ? 0 : 1)) refuse_digits();  // HUGEINT holds some numbers of one more digit.
  figures.append(-std::min<int64_t>(scale, 0), '0');
  scale = std::max<int64_t>(scale, 0);
  Value whole(std::format("{}0{}", is_negative ? "-" : "", figures));
  if (!whole.DefaultTryCastAs(LogicalType::HUGEINT)) refuse_digits();
  if (width() > most) return whole;
  if (width() > Decimal::MAX_WIDTH_INT64) return Value::DECIMAL(HugeIntValue::Get(whole), width(), scale);
  return Value::DECIMAL(whole.GetValue<int64_t>(), width(), scale);
}

/// Casts `value`, unless that would round it.
std::optional<Value> cast_exactly(const Value& value, const LogicalType& type) {
  if (value.IsNull()) return Value(type);
  if (value.type() == type) return value;
  Value cast = value.DefaultCastAs(type);
  return cast.DefaultCastAs(value.type()) == value ? std::optional(std::move(cast)) : std::nullopt;
}

/// A list of the type that holds each of `values` unrounded.
Value list_of(const LogicalType& element_type, vector<Value> values) {
  LogicalType common = LogicalType::SQLNULL;
  for (const Value& value : values) {
    if (!value.IsNull()) common = LogicalType::ForceMaxLogicalType(common, value.type());
  }
  if (common.id() == LogicalTypeId::SQLNULL) common = element_type;
  for (Value& value : values) {
    auto cast = cast_exactly(value, common);
    if (!cast) refuse_digits();
    value = std::move(*cast);
  }
  return Value::LIST(common, std::move(values));
}

/// Drivers add their zone's offset to any date or time, and PostgreSQL ignores it where the type has no zone.
std::string without_offset(const std::string& text) {
  const size_t sign = text.find_last_of("+-");
  if (sign == std::string::npos || text.find_first_of(" :") > sign) return text;
  const size_t end = std::min(text.find_first_not_of("0123456789:", sign + 1), text.size());
  return text.substr(0, text.find_last_not_of(' ', sign - 1) + 1) + text.substr(end);
}

/// DuckDB wants seconds before a zone, and the era after the day.
std::string respell_moment(std::string text) {
  const size_t colon = text.find(':');
  if (colon != std::string::npos && colon + 3 < text.size() && std::string_view("+-Z ").contains(text[colon + 3]))
    text.insert(colon + 3, ":00");
  if (!text.ends_with(" BC")) return text;
  const size_t day_end = text.find(' ');
  text.resize(text.size() - 3);
  return text.insert(day_end, " (BC)");
}

/// bytea's older form, in which a backslash comes before another, or before three octal digits.
Value read_escaped_bytes(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    auto byte = static_cast<uint8_t>(text[0]);
    const size_t length = text[0] != '\\' ? 1 : text.starts_with("\\\\") ? 2 : 4;
    if (length == 4) {
      const std::string_view octal = text.substr(1, 3);
      const auto [end, error] = std::from_chars(octal.begin(), octal.end(), byte, 8);
      if (error != std::errc() || end - octal.begin() != 3) throw Error("a parameter's bytes have a malformed escape");
    }
    bytes += static_cast<char>(byte);
    text.remove_prefix(length);
  }
  return Value::BLOB_RAW(bytes);
}

Value read_bytes(const std::string& text) {
  if (!text.starts_with("\\x")) return read_escaped_bytes(text);
  std::string bytes;
  for (size_t at = 2; at < text.size(); at += 2) {
    const int high = Blob::HEX_MAP[static_cast<uint8_t>(text[at])];
    const int low = Blob::HEX_MAP[static_cast<uint8_t>(text[at + 1])];
    if (high < 0 || low < 0) throw Error("a parameter's bytes are malformed hexadecimal");
    bytes += static_cast<char>(high * 16 + low);
  }
  return Value::BLOB_RAW(bytes);
}

Value cast_text(ClientContext& context, const std::string& text, const LogicalType& type) {
  // The cast to TIMESTAMPTZ claims success, and gives NULL, where it fails.
  Value value;
  std::string error;
  if (Value(text).TryCastAs(context, type, value, &error) && error.empty() && !value.IsNull()) return value;
  throw Error(error.empty() ? "a parameter is a malformed " + type_text(type) : error);
}

/// A type that the client has not declared is only that of the parameter's place, and a fraction overrules it.
Value read_value(ClientContext& context, const std::optional<std::string>& text, const LogicalType& type,
                 bool is_declared) {
  if (!text) return Value(type);
  if (type.IsIntegral() && text->find_first_of(".eE") != std::string::npos) {
    if (!is_declared) return exact_number(*text);
    if (auto whole = cast_exactly(exact_number(*text), type)) return *whole;
    throw Error("a parameter is a malformed " + type_text(type) + ": it has a fraction");
  }
  switch (type.id()) {
    case LogicalTypeId::DECIMAL: return exact_number(*text);
    case LogicalTypeId::ENUM: return {*text};
    case LogicalTypeId::INTERVAL: return Value(StringUtil::Replace(*text, " +", " ")).DefaultCastAs(type);
    case LogicalTypeId::BLOB: return read_bytes(*text);
    case LogicalTypeId::TIME:
      // The cast would pass over AM and PM.
      if (text->find_first_of("Mm") != std::string::npos)
        throw Error("a time parameter is malformed", "write it by the 24-hour clock");
      return Value(without_offset(*text)).DefaultCastAs(type);
    case LogicalTypeId::DATE:
    case LogicalTypeId::TIMESTAMP_SEC:
    case LogicalTypeId::TIMESTAMP_MS:
    case LogicalTypeId::TIMESTAMP_NS:
    case LogicalTypeId::TIMESTAMP: return Value(respell_moment(without_offset(*text))).DefaultCastAs(type);
    case LogicalTypeId::TIME_TZ:
    case LogicalTypeId::TIMESTAMP_TZ: return cast_text(context, respell_moment(*text), type);
    case LogicalTypeId::LIST:
      if (const auto elements = pg::parse_array(*text)) {
        const LogicalType& element_type = ListType::GetChildType(type);
        vector<Value> values;
        for (const auto& element : *elements) values.push_back(read_value(context, element, element_type, is_declared));
        return list_of(element_type, std::move(values));
      }
      // DuckDB's own spelling of a list would be rounded to the type's scale.
      if (ListType::GetChildType(type).id() == LogicalTypeId::DECIMAL)
        throw Error("an array parameter is malformed", "write it as {1.5,2}");
      [[fallthrough]];
    default: return cast_text(context, *text, type);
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
        const auto& [declared, text] = parameters_[*place];
        values.try_emplace(identifier, read_value(context_, is_given ? text : std::nullopt, type, !declared.empty()));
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
    if (!read_numeral(text) || (use != Use::operand && use != Use::bound)) return LogicalType::VARCHAR;
    if (use == Use::bound) return LogicalType::BIGINT;
    const bool is_small =
        text.find_first_of(".eE") == std::string::npos && text.size() <= std::numeric_limits<int32_t>::digits10;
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
                       read_value(context, text, parse_type(type.empty() ? types[place] : type), !type.empty()));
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

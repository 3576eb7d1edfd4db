#include "sql/bind/views.hpp"

#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>

#include <algorithm>
#include <array>
#include <format>

#include "sql/bind/write_statement.hpp"
#include "sql/catalog/traits.hpp"
#include "sql/dialects/dialect.hpp"

namespace aques::sql {
namespace {

using namespace duckdb;

/// No optimizer moves a condition below a limit, ours or a source's.
constexpr const char* fence = " LIMIT 1000000000000000";
constexpr std::array harmless_functions{"count", "count_star", "sum", "avg", "min", "max", "among_keys"};

unique_ptr<SelectStatement> select_from(const std::string& list, unique_ptr<TableRef> rows, const char* ending = "") {
  Parser parser;
  parser.ParseQuery("SELECT " + list + " FROM t" + ending);
  auto query = unique_ptr_cast<SQLStatement, SelectStatement>(std::move(parser.statements[0]));
  rows->alias = "t";
  query->node->Cast<SelectNode>().from_table = std::move(rows);
  return query;
}

}  // namespace

unique_ptr<SelectStatement> query_of_view(const Table& view, bool fenced) {
  std::string list;
  for (const auto& column : view.columns) list += (list.empty() ? "" : ", ") + sql::quoted(column.name, '"');
  return select_from(list, make_uniq<SubqueryRef>(std::move(*parse_write(view.view).query)), fenced ? fence : "");
}

unique_ptr<TableRef> as_pinned(unique_ptr<TableRef> rows, const Table& table, const Pin& pin, const Table& view) {
  if (std::ranges::equal(table.columns, pin.columns, is_same_column)) return rows;
  std::string list;
  for (const Column& pinned : pin.columns) {
    const auto now =
        std::ranges::find_if(table.columns, [&](const Column& one) { return same_name(one.name, pinned.name); });
    std::string value = sql::quoted(pinned.name, '"');
    if (now == table.columns.end() || now->type != pinned.type) {
      const std::string cause =
          std::format("view {} must be made again: column {} of {} is {}", view.name.table, value, written(pin.name),
                      now == table.columns.end() ? "gone" : "now " + now->type);
      value = std::format("CAST(error({}) AS {}) AS {}", sql::quoted(cause, '\''), pinned.type, value);
    }
    list += (list.empty() ? "" : ", ") + value;
  }
  return make_uniq<SubqueryRef>(select_from(list, std::move(rows)));
}

bool never_fails(const ParsedExpression& part) {
  switch (part.GetExpressionClass()) {
    case ExpressionClass::COLUMN_REF:
    case ExpressionClass::CONSTANT:
    case ExpressionClass::PARAMETER:
    case ExpressionClass::STAR:
    case ExpressionClass::COMPARISON:
    case ExpressionClass::BETWEEN:
    case ExpressionClass::CONJUNCTION: return true;
    case ExpressionClass::CAST:
      return part.Cast<CastExpression>().child->GetExpressionClass() == ExpressionClass::CONSTANT;
    case ExpressionClass::FUNCTION:
      return std::ranges::contains(harmless_functions, part.Cast<FunctionExpression>().function_name);
    default: break;
  }
  using enum ExpressionType;
  return std::ranges::contains(
      std::array{OPERATOR_NOT, OPERATOR_IS_NULL, OPERATOR_IS_NOT_NULL, COMPARE_IN, COMPARE_NOT_IN},
      part.GetExpressionType());
}

}  // namespace aques::sql

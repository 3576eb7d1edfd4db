#include "sql/bind/access.hpp"

#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>

#include <algorithm>
#include <array>

#include "sql/bind/syntax_walk.hpp"
#include "sql/error.hpp"
#include "sql/workspace.hpp"

namespace aques::sql {
namespace {

constexpr std::array harmless_table_functions{"range",     "generate_series",   "unnest",  "repeat", "json_each",
                                              "json_tree", "pg_timezone_names", "replicas"};
constexpr std::array prying_functions{"current_setting", "getenv", "json_serialize_plan", "write_log"};

[[noreturn]] void refuse(const std::string& function, optional_idx position) {
  throw Error("the function " + function + " is not available: a query reads only the node's sources",
              "make a file a source with `-s NAME=PATH` or `aques source add`",
              position.IsValid() ? std::optional<size_t>(position.GetIndex()) : std::nullopt);
}

void check_table_function(const std::string& name, optional_idx position) {
  if (!std::ranges::contains(harmless_table_functions, StringUtil::Lower(name))) refuse(name, position);
}

}  // namespace

void check_access(QueryNode& query) {
  walk(query, {.table =
                   [](unique_ptr<TableRef>& ref) {
                     if (ref->type != TableReferenceType::TABLE_FUNCTION) return;
                     const auto& call = *ref->Cast<TableFunctionRef>().function;
                     const bool is_call = call.GetExpressionClass() == ExpressionClass::FUNCTION;
                     check_table_function(is_call ? call.Cast<FunctionExpression>().function_name : call.ToString(),
                                          ref->query_location);
                   },
               .expression =
                   [](ParsedExpression& expr) {
                     if (expr.GetExpressionClass() != ExpressionClass::FUNCTION) return;
                     const std::string name = StringUtil::Lower(expr.Cast<FunctionExpression>().function_name);
                     if (std::ranges::contains(prying_functions, name) || name.starts_with("aques_") ||
                         name.starts_with("__internal")) {
                       refuse(name, expr.GetQueryLocation());
                     }
                   }});
}

void check_access(LogicalOperator& tree) {
  for_each_operator(tree, [](LogicalOperator& op) {
    if (op.type == Op::LOGICAL_GET && !Workspace::scanned(op)) {
      check_table_function(op.Cast<LogicalGet>().function.name, {});
    }
  });
}

}  // namespace aques::sql

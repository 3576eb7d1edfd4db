#include "sql/bind/syntax_walk.hpp"

#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/list.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include <algorithm>

#include "sql/catalog/names.hpp"

namespace aques::sql {
namespace {

using namespace duckdb;

class Walker {
 public:
  explicit Walker(const SyntaxVisitor& visitor) : visitor_(visitor) {}

  void query(QueryNode& node) {
    const size_t outer = ctes_.size();
    // The parser gives each CTE a node of its own. The copies in `cte_map` are never bound.
    if (node.type == QueryNodeType::CTE_NODE) {
      auto& cte = node.Cast<CTENode>();
      query(*cte.query);
      ctes_.push_back(cte.ctename);
      query(*cte.child);
    } else if (node.type == QueryNodeType::SELECT_NODE) {
      select(node.Cast<SelectNode>());
    } else if (node.type == QueryNodeType::SET_OPERATION_NODE) {
      query(*node.Cast<SetOperationNode>().left);
      query(*node.Cast<SetOperationNode>().right);
    } else if (node.type == QueryNodeType::RECURSIVE_CTE_NODE) {
      auto& recursive = node.Cast<RecursiveCTENode>();
      query(*recursive.left);
      ctes_.push_back(recursive.ctename);
      query(*recursive.right);
    }
    ParsedExpressionIterator::EnumerateQueryNodeModifiers(node, [&](auto& part) { expression(part); });
    ctes_.resize(outer);
  }

 private:
  void select(SelectNode& node) {
    table(node.from_table);
    expressions(node.select_list);
    expression(node.where_clause);
    expressions(node.groups.group_expressions);
    expression(node.having);
    expression(node.qualify);
  }

  void table(unique_ptr<TableRef>& ref) {
    switch (ref->type) {
      case TableReferenceType::BASE_TABLE:
        if (is_cte(ref->Cast<BaseTableRef>())) return;
        break;
      case TableReferenceType::JOIN:
        table(ref->Cast<JoinRef>().left);
        table(ref->Cast<JoinRef>().right);
        expression(ref->Cast<JoinRef>().condition);
        break;
      case TableReferenceType::SUBQUERY: query(*ref->Cast<SubqueryRef>().subquery->node); break;
      case TableReferenceType::TABLE_FUNCTION: expression(ref->Cast<TableFunctionRef>().function); break;
      case TableReferenceType::EXPRESSION_LIST:
        for (auto& row : ref->Cast<ExpressionListRef>().values) expressions(row);
        break;
      case TableReferenceType::PIVOT: pivot(ref->Cast<PivotRef>()); break;
      case TableReferenceType::SHOW_REF:
        if (ref->Cast<ShowRef>().query) query(*ref->Cast<ShowRef>().query);
        break;
      default: break;
    }
    visitor_.table(ref);
  }

  void pivot(PivotRef& ref) {
    table(ref.source);
    expressions(ref.aggregates);
    for (auto& column : ref.pivots) {
      expressions(column.pivot_expressions);
      for (auto& entry : column.entries) expression(entry.expr);
      if (column.subquery) query(*column.subquery);
    }
  }

  bool is_cte(const BaseTableRef& ref) const {
    return ref.catalog_name.empty() && (ref.schema_name.empty() || ref.schema_name == "recurring") &&
           std::ranges::any_of(ctes_, [&](const std::string& name) { return same_name(name, ref.table_name); });
  }

  void expressions(vector<unique_ptr<ParsedExpression>>& all) {
    for (auto& one : all) expression(one);
  }

  void expression(unique_ptr<ParsedExpression>& expr) {
    if (!expr) return;
    visitor_.expression(*expr);
    ParsedExpressionIterator::EnumerateChildren(*expr, [&](unique_ptr<ParsedExpression>& part) { expression(part); });
    if (expr->GetExpressionClass() == ExpressionClass::SUBQUERY)
      query(*expr->Cast<SubqueryExpression>().subquery->node);
  }

  const SyntaxVisitor& visitor_;
  std::vector<std::string> ctes_;  // Those in scope.
};

}  // namespace

void walk(QueryNode& query, const SyntaxVisitor& visitor) { Walker(visitor).query(query); }

void rewrite_parts(unique_ptr<ParsedExpression>& expr, const Rewrite& change) {
  ParsedExpressionIterator::EnumerateChildren(*expr,
                                              [&](unique_ptr<ParsedExpression>& part) { rewrite_parts(part, change); });
  if (expr->GetExpressionClass() == ExpressionClass::SUBQUERY)
    rewrite_parts(*expr->Cast<SubqueryExpression>().subquery->node, change);
  change(expr);
}

void rewrite_parts(QueryNode& query, const Rewrite& change) {
  ParsedExpressionIterator::EnumerateQueryNodeChildren(
      query, [&](unique_ptr<ParsedExpression>& expr) { rewrite_parts(expr, change); });
}

}  // namespace aques::sql

#include "sql/bind/statement.hpp"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/main/query_result.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/planner/planner.hpp>

#include "sql/bind/access.hpp"
#include "sql/bind/table_refs.hpp"
#include "sql/error.hpp"
#include "sql/time_zone.hpp"
#include "sql/types.hpp"
#include "sql/workspace.hpp"

namespace aques::sql {
namespace {

/// The grammar's errors count characters, where all others count bytes.
size_t byte_of_character(const std::string& sql, size_t character) {
  for (size_t byte = 0; byte < sql.size(); ++byte) {
    if ((sql[byte] & 0xc0) != 0x80 && character-- == 0) return byte;
  }
  return sql.size();
}

unique_ptr<SQLStatement> parse_one(const std::string& sql) {
  if (sql.size() > max_sql_bytes) throw Error("the SQL text is longer than the limit of 8 MB");
  if (const size_t at = sql.find('\0'); at != std::string::npos) throw Error("the SQL text holds a NUL byte", "", at);
  if (!Value::StringIsValid(sql)) throw Error("the SQL text is not UTF-8");
  Parser parser;
  try {
    parser.ParseQuery(sql);
  } catch (const std::exception& exception) {
    Error error = to_error(exception);
    if (error.position && std::string_view(error.what()).contains(" at ")) {
      error.position = byte_of_character(sql, *error.position);
    }
    if (error.hint.empty() && error.position) error.hint = "look at the marked word, and at what comes just before it";
    throw error;
  }
  if (parser.statements.empty()) throw Error("there is no SQL statement to run");
  if (parser.statements.size() > 1) {
    throw Error("only one statement can be run at a time");
  }
  return std::move(parser.statements[0]);
}

/// Takes the literal out of each `column = literal` in a filter. No choice of plan depends on such a value, so
/// queries that differ only there can share a plan.
vector<Value> take_literals(ClientContext& context, LogicalOperator& tree) {
  vector<Value> literals;
  const auto take = [&](const Expression& column, Expr& other) {
    Value value;
    if (!as_column(column) || !other->IsFoldable() || !other->IsConsistent() || other->return_type.IsNested() ||
        !ExpressionExecutor::TryEvaluateScalar(context, *other, value) || value.IsNull()) {
      return;
    }
    auto parameter = make_uniq<BoundParameterExpression>(std::to_string(literals.size()));
    parameter->return_type = other->return_type;
    parameter->parameter_data = make_shared_ptr<BoundParameterData>(Value(other->return_type));
    literals.push_back(std::move(value));
    other = std::move(parameter);
  };
  for_each_operator(tree, [&](LogicalOperator& op) {
    if (op.type != Op::LOGICAL_FILTER) return;
    for (auto& predicate : op.expressions) {
      if (predicate->GetExpressionType() != ExpressionType::COMPARE_EQUAL) continue;
      auto& comparison = predicate->Cast<BoundComparisonExpression>();
      take(*comparison.left, comparison.right);
      take(*comparison.right, comparison.left);
    }
  });
  return literals;
}

/// Positions in the text move with the length of a literal, and would make equal shapes differ.
void forget_positions(LogicalOperator& tree) {
  for_each_operator(tree, [](LogicalOperator& op) {
    for_each_expression(op, [](Expr& expr) { for_each_part(expr, [](Expr& part) { part->SetQueryLocation({}); }); });
  });
}

}  // namespace

struct Statement::Parsed {
  unique_ptr<SQLStatement> select;
  Mode mode = Mode::rows;
  bool explain_as_json = false;
  CatalogNeeds needs;
};

Statement::Statement(const std::string& sql) : parsed_(std::make_unique<Parsed>()) {
  auto statement = parse_one(sql);
  if (statement->type == StatementType::EXPLAIN_STATEMENT) {
    auto& explain = statement->Cast<ExplainStatement>();
    parsed_->mode = explain.explain_type == ExplainType::EXPLAIN_ANALYZE ? Mode::explain_analyze : Mode::explain;
    parsed_->explain_as_json = explain.explain_format == ExplainFormat::JSON;
    statement = std::move(explain.stmt);
  }
  if (statement->type == StatementType::MULTI_STATEMENT) {
    throw Error("PIVOT must be told which values become columns", "list them: ON year IN (2025, 2026)");
  }
  if (statement->type != StatementType::SELECT_STATEMENT) {
    throw Error(StatementTypeToString(statement->type) + " statements are not allowed: a query only reads",
                "use SELECT, SHOW TABLES, DESCRIBE or EXPLAIN", statement->stmt_location);
  }
  QueryNode& query = *statement->Cast<SelectStatement>().node;
  check_access(query);
  parsed_->needs = catalog_needs(query);
  parsed_->select = std::move(statement);
}

Statement::~Statement() = default;

const std::vector<Mention>& Statement::mentions() const { return parsed_->needs.mentions; }

const std::optional<std::string>& Statement::listed_source() const { return parsed_->needs.listed_source; }

bool Statement::shows_catalog() const { return parsed_->needs.listed_source || parsed_->needs.describes; }

BoundQuery Statement::bind(const Engine& engine, const std::vector<Table>& tables, const std::vector<Listed>& listing,
                           const std::string& time_zone) const {
  auto select = parsed_->select->Copy();
  BoundQuery bound{.mode = parsed_->mode, .explain_as_json = parsed_->explain_as_json};
  bound.tables = replace_names(*select->Cast<SelectStatement>().node, tables, listing);

  const Workspace workspace(engine, bound.tables, {});
  bound.time_zone = choose_time_zone(workspace.context(), time_zone);
  Planner planner(workspace.context());
  planner.CreatePlan(std::move(select));
  check_access(*planner.plan);
  bound.literals = save_values(take_literals(workspace.context(), *planner.plan));
  forget_positions(*planner.plan);
  bound.tree = workspace.save(*planner.plan);
  for (size_t i = 0; i < planner.names.size(); ++i) {
    bound.columns.push_back({.name = planner.names[i], .type = type_text(planner.types[i])});
    if (has_instants(planner.types[i])) bound.columns.back().time_zone = bound.time_zone;
  }
  return bound;
}

}  // namespace aques::sql

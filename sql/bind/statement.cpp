#include "sql/bind/statement.hpp"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/main/query_result.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/planner/planner.hpp>

#include <algorithm>

#include "sql/bind/access.hpp"
#include "sql/bind/cte_limits.hpp"
#include "sql/bind/parameters.hpp"
#include "sql/bind/table_refs.hpp"
#include "sql/bind/write_statement.hpp"
#include "sql/error.hpp"
#include "sql/packed_keys.hpp"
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
  check_cte_limits(sql);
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
/// queries that differ only there can share a plan. A peer's packed keys are taken out even if those literals are not.
vector<Value> take_literals(ClientContext& context, LogicalOperator& tree, bool only_keys) {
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
      const bool keeps_nulls = predicate->GetExpressionType() == ExpressionType::CONJUNCTION_OR;
      Expression& test = keeps_nulls ? *predicate->Cast<BoundConjunctionExpression>().children[0] : *predicate;
      if (is_among_keys(test)) {
        auto& arguments = test.Cast<BoundFunctionExpression>().children;
        take(*arguments[first_packed_column], arguments[packed_keys]);
      }
      if (only_keys || predicate->GetExpressionType() != ExpressionType::COMPARE_EQUAL) continue;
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

/// Whether rows of `table` came from a peer that does not let them be passed on.
bool is_borrowed(const Table& table) {
  return table.is_borrowed || (!table.owner.empty() && !table.audience.everyone) ||
         std::ranges::any_of(table.replicas, is_borrowed);
}

bool reads_view(const Table& table, const std::string& name) {
  return (!table.view.empty() && same_name(table.name.table, name)) ||
         std::ranges::any_of(table.reads, [&](const Table& read) { return reads_view(read, name); });
}

std::vector<Pin> pins_of(const std::string& view, const std::vector<Table>& mentioned) {
  std::vector<Pin> pins;
  for (const Table& table : mentioned) {
    if (!table.trouble.empty()) throw Error(table.trouble, "a view is made while all its tables can be read");
    if (reads_view(table, view)) throw Error("view \"" + view + "\" would read itself");
    Pin& pin = pins.emplace_back(TableName{table.address, table.name.schema, table.name.table});
    for (const auto& column : table.columns) pin.columns.push_back({column.name, column.type});
  }
  return pins;
}

}  // namespace

struct Statement::Parsed {
  unique_ptr<SQLStatement> select;
  Mode mode = Mode::rows;
  bool explain_as_json = false;
  CatalogNeeds needs;
  Write write;
};

Statement::Statement(const std::string& sql, const std::string& node, bool is_only_described)
    : parsed_(std::make_unique<Parsed>()) {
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
  bool has_several_values = false;
  if (is_only_described && statement->type != StatementType::SELECT_STATEMENT)
    statement = query_like(std::move(statement));
  if (statement->type != StatementType::SELECT_STATEMENT) {
    const WriteStatement write = as_write(std::move(statement));
    if (parsed_->mode != Mode::rows) throw Error("EXPLAIN takes a query, not " + write.command);
    if (!write.qualifier.empty() && !same_name(write.qualifier, store_source) && !same_name(write.qualifier, node)) {
      throw Error(write.command + " is not allowed in \"" + write.qualifier + "\": a query only reads sources",
                  "leave out the source, to change this node's own tables");
    }
    parsed_->write = {write.command, write.table, sql};
    if (!write.query) return;
    statement = std::move(*write.query);
    has_several_values = write.has_several_values;
  }
  QueryNode& query = *statement->Cast<SelectStatement>().node;
  check_access(query);
  parsed_->needs = catalog_needs(query);
  // Bound apart from their table, the rows would first be cast to each other's types.
  if (has_several_values && !mentions().empty())
    throw Error("only a single row of VALUES can read tables", "write INSERT INTO name SELECT …");
  parsed_->select = std::move(statement);
}

Statement::~Statement() = default;

const std::vector<Mention>& Statement::mentions() const { return parsed_->needs.mentions; }

const std::optional<std::string>& Statement::listed_source() const { return parsed_->needs.listed_source; }

bool Statement::shows_catalog() const { return parsed_->needs.listed_source || parsed_->needs.describes; }

bool Statement::writes() const { return !parsed_->write.command.empty(); }

BoundQuery Statement::bind(const Engine& engine, const std::vector<Table>& tables, const std::vector<Listed>& listing,
                           const std::string& time_zone, const Parameters& parameters) const {
  BoundQuery bound{.mode = parsed_->mode, .explain_as_json = parsed_->explain_as_json, .write = parsed_->write};
  if (writes()) bound.write.time_zone = time_zone;
  const bool makes_view = bound.write.command == "CREATE VIEW";
  if (makes_view && !parameters.empty()) throw Error("a view cannot hold parameters");
  if (makes_view && shows_catalog()) throw Error("a view cannot hold SHOW or DESCRIBE");
  // Values are best typed by the columns that they go into, so the store binds them itself.
  if (writes() && !makes_view && tables.empty() && !shows_catalog()) return bound.write.parameters = parameters, bound;

  auto select = parsed_->select->Copy();
  bound.tables = replace_names(*select->Cast<SelectStatement>().node, tables, listing);

  const Workspace workspace(engine, bound.tables, {});
  bound.time_zone = choose_time_zone(workspace.context(), time_zone);
  Planner planner(workspace.context());
  planner.parameter_data = parameter_values(workspace.context(), *select, parameters);
  planner.CreatePlan(std::move(select));
  check_access(*planner.plan);
  // Which partitions of a view are read does depend on the values.
  const bool has_view = std::ranges::any_of(bound.tables, &Table::is_in_view);
  bound.literals = save_values(take_literals(workspace.context(), *planner.plan, has_view));
  forget_positions(*planner.plan);
  bound.tree = workspace.save(*planner.plan);
  for (size_t i = 0; i < planner.names.size(); ++i) {
    if (makes_view) refuse_collation(planner.names[i], planner.types[i]);
    bound.columns.push_back({.name = planner.names[i], .type = type_text(planner.types[i])});
    if (has_instants(planner.types[i])) bound.columns.back().time_zone = bound.time_zone;
  }
  if (writes()) {
    bound.write.columns = bound.columns;
    bound.write.takes_rows = !makes_view;
    bound.write.is_borrowed = std::ranges::any_of(bound.tables, is_borrowed);
    if (makes_view) bound.write.pins = pins_of(bound.write.table, tables);
  }
  return bound;
}

Signature Statement::describe(const Engine& engine, const std::vector<Table>& tables,
                              const std::vector<Listed>& listing, const Parameters& parameters) const {
  const auto select = parsed_->select->Copy();
  const Workspace workspace(engine, replace_names(*select->Cast<SelectStatement>().node, tables, listing), {});
  Signature signature = signature_of(workspace.context(), *select, parameters);
  if (parsed_->mode != Mode::rows) signature.columns = {{"plan", "VARCHAR"}};
  return signature;
}

}  // namespace aques::sql

#include "sql/bind/write_statement.hpp"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/drop_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>

#include <algorithm>

#include "sql/dialects/dialect.hpp"
#include "sql/error.hpp"

namespace aques::sql {
namespace {

using namespace duckdb;

unique_ptr<SQLStatement> parse(const std::string& sql) {
  Parser parser;
  parser.ParseQuery(sql);
  return std::move(parser.statements.at(0));
}

unique_ptr<SelectStatement> parse_query(const std::string& sql) {
  return unique_ptr_cast<SQLStatement, SelectStatement>(parse(sql));
}

[[noreturn]] void refuse(const std::string& what, const SQLStatement& statement) {
  throw Error(what + " statements are not allowed: a query only reads",
              "use SELECT, SHOW TABLES, DESCRIBE or EXPLAIN; a node's own tables also take CREATE, INSERT and DROP",
              statement.stmt_location);
}

void take_name(WriteStatement& write, std::string& catalog, std::string& schema, const std::string& name) {
  write.qualifier = catalog + (catalog.empty() || schema.empty() ? "" : ".") + schema;
  write.table = name;
  catalog.clear();
  schema.clear();
}

void read_create(WriteStatement& write, CreateInfo& info) {
  if (info.temporary) throw Error("there are no temporary tables or views", "leave out TEMPORARY, and DROP it later");
  write.only_if_absent = info.on_conflict == OnCreateConflict::IGNORE_ON_CONFLICT;
  if (info.type == CatalogType::TABLE_ENTRY) {
    auto& table = info.Cast<CreateTableInfo>();
    write.command = "CREATE TABLE";
    take_name(write, info.catalog, info.schema, table.table);
    for (const auto& column : table.columns.Logical()) refuse_collation(column.Name(), column.Type());
    if (table.query) write.query = &table.query;
  } else if (info.type == CatalogType::VIEW_ENTRY) {
    auto& view = info.Cast<CreateViewInfo>();
    write.command = "CREATE VIEW";
    take_name(write, info.catalog, info.schema, view.view_name);
    write.query = &view.query;
    if (view.aliases.empty()) return;
    auto renaming = parse_query("FROM v");
    auto& from = renaming->node->Cast<SelectNode>().from_table;
    from = make_uniq<SubqueryRef>(std::exchange(view.query, std::move(renaming)), "v");
    from->column_name_alias = std::exchange(view.aliases, {});
  } else {
    refuse("CREATE " + StringUtil::Upper(CatalogTypeToString(info.type)), *write.statement);
  }
}

/// It would run in the store, which has no source's tables and no view's rows.
bool has_subquery(const OnConflictInfo& conflict) {
  const auto has_one = [](const unique_ptr<ParsedExpression>& part) { return part && part->HasSubquery(); };
  const auto& set = conflict.set_info;
  return has_one(conflict.condition) ||
         (set && (has_one(set->condition) || std::ranges::any_of(set->expressions, has_one)));
}

void read_insert(WriteStatement& write, InsertStatement& insert) {
  if (!insert.returning_list.empty()) throw Error("INSERT cannot return rows", "leave out RETURNING");
  if (!insert.cte_map.map.empty())
    throw Error("WITH cannot come before INSERT", "write INSERT INTO name WITH … SELECT …");
  write.command = "INSERT";
  write.needs_table = true;
  take_name(write, insert.catalog, insert.schema, insert.table);
  if (insert.on_conflict_info && has_subquery(*insert.on_conflict_info))
    throw Error("ON CONFLICT cannot hold a subquery", "select the value with the rows, and use it from `excluded`");
  if (insert.table_ref) {  // ON CONFLICT names the table again.
    insert.table_ref->Cast<BaseTableRef>().catalog_name.clear();
    insert.table_ref->Cast<BaseTableRef>().schema_name.clear();
  }
  if (insert.select_statement) write.query = &insert.select_statement;
  const auto values = insert.select_statement ? insert.GetValuesList() : nullptr;
  write.has_several_values = values && values->values.size() > 1;
}

}  // namespace

void refuse_collation(const std::string& column, const LogicalType& type) {
  const auto is_collated = [](const LogicalType& part) {
    return part.id() == LogicalTypeId::VARCHAR && !StringType::GetCollation(part).empty();
  };
  if (TypeVisitor::Contains(type, is_collated)) {
    throw Error("column \"" + column + "\" cannot have a collation: tables' text compares by bytes",
                "use COLLATE in the query that reads it");
  }
}

WriteStatement as_write(unique_ptr<SQLStatement> statement) {
  WriteStatement write{.statement = std::move(statement)};
  SQLStatement& whole = *write.statement;
  if (whole.type == StatementType::CREATE_STATEMENT) {
    read_create(write, *whole.Cast<CreateStatement>().info);
  } else if (whole.type == StatementType::INSERT_STATEMENT) {
    read_insert(write, whole.Cast<InsertStatement>());
  } else if (whole.type == StatementType::DROP_STATEMENT) {
    auto& info = *whole.Cast<DropStatement>().info;
    write.command = "DROP " + StringUtil::Upper(CatalogTypeToString(info.type));
    if (info.type != CatalogType::TABLE_ENTRY && info.type != CatalogType::VIEW_ENTRY) refuse(write.command, whole);
    take_name(write, info.catalog, info.schema, info.name);
    write.needs_table = info.if_not_found == OnEntryNotFound::THROW_EXCEPTION;
  } else {
    refuse(StatementTypeToString(whole.type), whole);
  }
  return write;
}

WriteStatement parse_write(const std::string& sql) { return as_write(parse(sql)); }

WriteStatement statement_for_store(const Write& write) {
  WriteStatement parsed = parse_write(write.sql);
  if (parsed.command == "INSERT") parsed.statement->Cast<InsertStatement>().catalog = "store";  // Not `incoming_table`.
  if (write.columns.empty()) return parsed;
  std::string list;
  for (size_t i = 0; i < write.columns.size(); ++i) {
    const ResultColumn& column = write.columns[i];
    const std::string value = write.takes_rows ? "c" + std::to_string(i) : "CAST(NULL AS " + column.type + ")";
    list += (i == 0 ? "" : ", ") + value + " AS " + sql::quoted(column.name, '"');
  }
  *parsed.query = parse_query("SELECT " + list + (write.takes_rows ? std::string(" FROM temp.") + incoming_table : ""));
  return parsed;
}

}  // namespace aques::sql

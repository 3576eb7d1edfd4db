#include "sql/bind/table_refs.hpp"

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/star_expression.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include <algorithm>

#include "sql/bind/syntax_walk.hpp"
#include "sql/error.hpp"
#include "sql/workspace.hpp"

namespace aques::sql {
namespace {

using Rows = std::vector<std::vector<Value>>;

Mention mention_of(const BaseTableRef& ref) {
  Mention mention{.position = ref.query_location.IsValid() ? ref.query_location.GetIndex() : 0};
  for (const auto* part : {&ref.catalog_name, &ref.schema_name}) {
    if (!part->empty()) mention.parts.push_back(*part);
  }
  mention.parts.push_back(ref.table_name);
  if (ref.at_clause) throw Error("a source's tables have no earlier versions to read with AT", "", mention.position);
  return mention;
}

unique_ptr<TableRef> text_rows(const vector<string>& names, const Rows& rows) {
  const vector<LogicalType> types(names.size(), LogicalType::VARCHAR);
  auto collection = make_uniq<ColumnDataCollection>(Allocator::DefaultAllocator(), types);
  DataChunk chunk;
  chunk.Initialize(Allocator::DefaultAllocator(), types);
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) chunk.SetValue(column, chunk.size(), row[column]);
    chunk.SetCardinality(chunk.size() + 1);
    if (chunk.size() == STANDARD_VECTOR_SIZE || &row == &rows.back()) {
      collection->Append(chunk);
      chunk.Reset();
    }
  }
  auto ref = make_uniq<ColumnDataRef>(std::move(collection), names);
  ref->alias = "catalog";
  return ref;
}

std::string source_of(const ShowRef& show) { return show.catalog_name.empty() ? show.schema_name : show.catalog_name; }

unique_ptr<TableRef> table_list(const ShowRef& show, std::vector<Listed> listing) {
  const std::string source = source_of(show);
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Value(LogicalType::VARCHAR) : text; };
  std::ranges::sort(listing);
  Rows rows;
  for (const auto& [name, node] : listing) {
    if (!source.empty() && !same_name(source, name.source)) continue;
    if (!show.catalog_name.empty() && !same_name(show.schema_name, name.schema)) continue;
    rows.push_back({name.source, text_or_null(name.schema), name.table, text_or_null(node)});
  }
  if (rows.empty() && !source.empty()) throw Error("no tables are known in \"" + source + "\"", "try SHOW TABLES");
  return text_rows({"source", "schema", "name", "node"}, rows);
}

unique_ptr<TableRef> column_list(const Table& table) {
  Rows rows;
  for (const auto& column : table.columns) rows.push_back({column.name, column.type, column.nullable ? "YES" : "NO"});
  return text_rows({"column_name", "column_type", "null"}, rows);
}

/// Whether `show` is DESCRIBE of a table rather than of a query.
bool describes_table(const ShowRef& show) {
  if (show.show_type != ShowType::DESCRIBE || show.query->type != QueryNodeType::SELECT_NODE) return false;
  const auto& select = show.query->Cast<SelectNode>();
  return select.from_table->type == TableReferenceType::TABLE_FUNCTION && select.select_list.size() == 1 &&
         select.select_list[0]->ToString() == "*" && select.from_table->column_name_alias.empty() &&
         select.from_table->Cast<TableFunctionRef>().function->Cast<FunctionExpression>().function_name ==
             scan_function_name;
}

class NameReplacer {
 public:
  NameReplacer(QueryNode& query, const std::vector<Table>& mentioned, const std::vector<Listed>& listing)
      : mentioned_(mentioned), listing_(listing) {
    walk(query, {.table = [&](unique_ptr<TableRef>& ref) {
           if (ref->type != TableReferenceType::BASE_TABLE) return;
           if (ref->alias.empty()) unaliased_.push_back(mentioned[next_].name);
           ++next_;
         }});
    next_ = 0;
  }

  void replace(unique_ptr<TableRef>& ref) {
    if (ref->type == TableReferenceType::BASE_TABLE) {
      ref = scan(ref->Cast<BaseTableRef>(), mentioned_.at(next_++));
    } else if (ref->type == TableReferenceType::SHOW_REF) {
      const auto& show = ref->Cast<ShowRef>();
      if (!show.query) {
        ref = table_list(show, listing_);
      } else if (describes_table(show)) {
        ref = column_list(mentioned_.at(next_ - 1));
      }
    }
  }

  /// `sales.orders.id` becomes `orders.id`, since the scan is known by its alias alone.
  void shorten(ParsedExpression& expr) const {
    if (expr.GetExpressionClass() != ExpressionClass::COLUMN_REF) return;
    auto& parts = expr.Cast<ColumnRefExpression>().column_names;
    for (size_t length = 2; length <= 3 && length < parts.size(); ++length) {
      const Mention prefix{.parts = {parts.begin(), parts.begin() + static_cast<ptrdiff_t>(length)}};
      for (const auto& name : unaliased_) {
        std::vector<Listed> matches;
        add_matches(prefix, {{name, ""}}, matches);
        if (matches.empty()) continue;
        parts.erase(parts.begin() + 1, parts.begin() + static_cast<ptrdiff_t>(length));
        parts[0] = alias_of(name);
        return;
      }
    }
  }

  /// Notes which tables a query tells apart by their full names.
  void note_qualified(const ParsedExpression& expr) {
    if (expr.GetExpressionClass() != ExpressionClass::COLUMN_REF) return;
    const auto& parts = expr.Cast<ColumnRefExpression>().column_names;
    for (size_t i = 1; i + 1 < parts.size(); ++i) qualified_.insert(StringUtil::Lower(parts[i]));
  }

  std::vector<Table> tables;

 private:
  std::string alias_of(const TableName& name) const {
    const auto is_namesake = [&](const TableName& other) {
      return other != name && same_name(other.table, name.table);
    };
    const bool needs_full =
        qualified_.contains(StringUtil::Lower(name.table)) && std::ranges::any_of(unaliased_, is_namesake);
    return needs_full ? name.text() : name.table;
  }

  unique_ptr<TableRef> scan(BaseTableRef& ref, const Table& table) {
    const auto is_it = [&](const Table& other) { return other.name == table.name && other.node == table.node; };
    const auto position = static_cast<size_t>(std::ranges::find_if(tables, is_it) - tables.begin());
    if (position == tables.size()) tables.push_back(table);

    vector<unique_ptr<ParsedExpression>> arguments;
    arguments.push_back(make_uniq<ConstantExpression>(Value::UBIGINT(position)));
    auto call = make_uniq<TableFunctionRef>();
    call->function = make_uniq<FunctionExpression>(scan_function_name, std::move(arguments));
    const bool is_by_source_name = !same_name(ref.table_name, table.name.table);
    call->alias = !ref.alias.empty() ? ref.alias : is_by_source_name ? ref.table_name : alias_of(table.name);
    call->column_name_alias = ref.column_name_alias;
    call->sample = std::move(ref.sample);
    return call;
  }

  const std::vector<Table>& mentioned_;
  const std::vector<Listed>& listing_;
  std::vector<TableName> unaliased_;
  std::set<std::string> qualified_;
  size_t next_ = 0;
};

}  // namespace

CatalogNeeds catalog_needs(QueryNode& query) {
  CatalogNeeds needs;
  walk(query, {.table = [&](unique_ptr<TableRef>& ref) {
         if (ref->type == TableReferenceType::BASE_TABLE)
           needs.mentions.push_back(mention_of(ref->Cast<BaseTableRef>()));
         if (ref->type != TableReferenceType::SHOW_REF) return;
         const auto& show = ref->Cast<ShowRef>();
         if (show.table_name == "\"databases\"" || show.table_name == "\"variables\"") {
           throw Error("there is no SHOW " + show.table_name, "try SHOW TABLES");
         }
         if (show.query) {
           needs.describes = true;
         } else {
           needs.listed_source = needs.listed_source ? "" : source_of(show);
         }
       }});
  return needs;
}

std::vector<Table> replace_names(QueryNode& query, const std::vector<Table>& mentioned,
                                 const std::vector<Listed>& listing) {
  NameReplacer replacer(query, mentioned, listing);
  walk(query, {.expression = [&](ParsedExpression& expr) { replacer.note_qualified(expr); }});
  walk(query, {.table = [&](unique_ptr<TableRef>& ref) { replacer.replace(ref); },
               .expression = [&](ParsedExpression& expr) { replacer.shorten(expr); }});
  return std::move(replacer.tables);
}

}  // namespace aques::sql

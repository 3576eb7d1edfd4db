#include "sql/bind/table_refs.hpp"

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/star_expression.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/tableref/list.hpp>

#include <algorithm>
#include <ranges>
#include <span>

#include "sql/bind/syntax_walk.hpp"
#include "sql/bind/views.hpp"
#include "sql/catalog/traits.hpp"
#include "sql/error.hpp"
#include "sql/workspace.hpp"

namespace aques::sql {
namespace {

using Rows = std::vector<std::vector<Value>>;

size_t position_of(optional_idx location) { return location.IsValid() ? location.GetIndex() : 0; }

/// The names that a FROM item has: one for a table, several for `replicas(a.t, b.t)`, and else none.
std::vector<Mention> mentions_of(const TableRef& ref) {
  if (ref.type == TableReferenceType::BASE_TABLE) {
    const auto& table = ref.Cast<BaseTableRef>();
    Mention mention{{table.catalog_name, table.schema_name}, position_of(ref.query_location)};
    std::erase(mention.parts, "");
    // PostgreSQL's clients know a further schema of a source as "source.schema".
    if (const size_t dot = table.schema_name.find('.'); dot != std::string::npos && table.catalog_name.empty())
      mention.parts = {table.schema_name.substr(0, dot), table.schema_name.substr(dot + 1)};
    mention.parts.push_back(table.table_name);
    if (table.at_clause)
      throw Error("a source's tables have no earlier versions to read with AT", "", mention.position);
    return {mention};
  }
  if (ref.type != TableReferenceType::TABLE_FUNCTION) return {};
  const auto& call = ref.Cast<TableFunctionRef>().function->Cast<FunctionExpression>();
  if (!same_name(call.function_name, "replicas")) return {};
  std::vector<Mention> mentions;
  for (const auto& argument : call.children) {
    if (argument->GetExpressionClass() != ExpressionClass::COLUMN_REF) break;
    mentions.push_back(
        {argument->Cast<ColumnRefExpression>().column_names, position_of(argument->GetQueryLocation()), true});
  }
  if (mentions.empty() || mentions.size() < call.children.size()) {
    throw Error("replicas takes the names of tables", "write replicas(east.orders, spare.orders)",
                position_of(ref.query_location));
  }
  return mentions;
}

/// The first of `copies` that can be read, with the others as its replicas.
Table one_of(std::span<const Table> copies) {
  std::vector<Table> usable;
  std::string troubles;
  for (const Table& copy : copies) {
    if (copies.size() > 1 && !copy.view.empty())
      throw Error(written(copy.name) + " is a view, and replicas takes tables");
    if (copy.trouble.empty()) usable.push_back(copy);
    if (!troubles.contains(copy.trouble)) troubles += (troubles.empty() ? "" : "; ") + copy.trouble;
  }
  if (usable.empty()) {
    if (copies[0].columns.empty()) throw Error(troubles);
    Table missing = copies[0];
    missing.trouble = troubles;
    return missing;
  }
  Table first = std::move(usable[0]);
  for (Table& other : usable | std::views::drop(1)) {
    if (std::ranges::equal(first.columns, other.columns, is_same_column)) {
      first.replicas.push_back(std::move(other));
    } else if (!other.is_in_view) {  // A view goes on with those that are still alike.
      throw Error("the replicas " + written(first.name) + " and " + written(other.name) + " have different columns",
                  "compare them with DESCRIBE; a source's option can set a column's type");
    }
  }
  return first;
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

/// Whether `show` is DESCRIBE of `table` rather than of a query.
bool describes(const ShowRef& show, const TableRef* table) {
  if (show.show_type != ShowType::DESCRIBE || show.query->type != QueryNodeType::SELECT_NODE) return false;
  const auto& select = show.query->Cast<SelectNode>();
  return select.from_table.get() == table && select.select_list.size() == 1 &&
         select.select_list[0]->ToString() == "*" && select.from_table->column_name_alias.empty();
}

/// Replaces the names of one query, or of one view within it.
class NameReplacer {
 public:
  NameReplacer(const std::vector<Table>& mentioned, const std::vector<Listed>& listing, std::vector<Table>& scanned,
               const Table* view = nullptr)
      : mentioned_(mentioned), listing_(listing), scanned_(scanned), view_(view) {}

  void replace_all(QueryNode& query) {
    walk(query, {.table =
                     [&](unique_ptr<TableRef>& ref) {
                       const auto mentions = mentions_of(*ref);
                       if (!mentions.empty() && ref->alias.empty())
                         unaliased_.push_back({mentioned_.at(next_).name, mentions[0]});
                       next_ += mentions.size();
                     },
                 .expression =
                     [&](ParsedExpression& expr) {
                       note_qualified(expr);
                       may_fail_ = may_fail_ || !never_fails(expr);
                     }});
    next_ = 0;
    walk(query, {.table = [&](unique_ptr<TableRef>& ref) { replace(ref); },
                 .expression = [&](ParsedExpression& expr) { shorten(expr); }});
  }

 private:
  struct Named {
    TableName name;
    Mention spelled;
  };

  void replace(unique_ptr<TableRef>& ref) {
    if (const auto mentions = mentions_of(*ref); !mentions.empty()) {
      const Table& first = mentioned_.at(next_);
      last_ = one_of(std::span(mentioned_).subspan(next_, mentions.size()));
      auto replacement = last_.view.empty() ? scan(last_) : expand(last_);
      if (view_) replacement = as_pinned(std::move(replacement), last_, view_->pins.at(next_), *view_);
      next_ += mentions.size();
      const std::string& spelled = mentions[0].parts.back();
      const bool is_by_source_name = !same_name(spelled, first.name.table);
      replacement->alias = !ref->alias.empty() ? ref->alias : is_by_source_name ? spelled : alias_of(first.name);
      replacement->column_name_alias = ref->column_name_alias;
      replacement->sample = std::move(ref->sample);
      ref = std::move(replacement);
      last_ref_ = ref.get();
    } else if (ref->type == TableReferenceType::SHOW_REF) {
      const auto& show = ref->Cast<ShowRef>();
      if (!show.query) {
        ref = table_list(show, listing_);
      } else if (describes(show, last_ref_)) {
        ref = column_list(last_);
      }
    }
  }

  /// `sales.orders.id` becomes `orders.id`, since the scan is known by its alias alone.
  void shorten(ParsedExpression& expr) const {
    if (expr.GetExpressionClass() != ExpressionClass::COLUMN_REF) return;
    auto& parts = expr.Cast<ColumnRefExpression>().column_names;
    for (size_t length = 2; length <= 3 && length < parts.size(); ++length) {
      const Mention prefix{.parts = {parts.begin(), parts.begin() + static_cast<ptrdiff_t>(length)}};
      for (const auto& [name, spelled] : unaliased_) {
        std::vector<Listed> matches;
        add_matches(prefix, {{name, ""}}, matches);
        if (matches.empty() && !std::ranges::equal(prefix.parts, spelled.parts, same_name)) continue;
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

  std::string alias_of(const TableName& name) const {
    const auto is_namesake = [&](const Named& other) {
      return other.name != name && same_name(other.name.table, name.table);
    };
    const bool needs_full =
        qualified_.contains(StringUtil::Lower(name.table)) && std::ranges::any_of(unaliased_, is_namesake);
    return needs_full ? name.text() : name.table;
  }

  unique_ptr<TableRef> scan(const Table& table) {
    const auto is_it = [&](const Table& other) {
      return other.name == table.name && other.node == table.node && other.is_in_view == table.is_in_view &&
             std::ranges::equal(other.replicas, table.replicas, {}, &Table::address, &Table::address);
    };
    const auto position = static_cast<size_t>(std::ranges::find_if(scanned_, is_it) - scanned_.begin());
    if (position == scanned_.size()) scanned_.push_back(table);

    vector<unique_ptr<ParsedExpression>> arguments;
    arguments.push_back(make_uniq<ConstantExpression>(Value::UBIGINT(position)));
    auto call = make_uniq<TableFunctionRef>();
    call->function = make_uniq<FunctionExpression>(scan_function_name, std::move(arguments));
    return call;
  }

  unique_ptr<TableRef> expand(const Table& view) {
    auto query = query_of_view(view, !view_ && may_fail_ && hides_tables(view));
    NameReplacer(view.reads, listing_, scanned_, &view).replace_all(*query->node);
    // Its positions are in another text than the one that an error would be shown in.
    walk(*query->node, {.table = [](unique_ptr<TableRef>& ref) { ref->query_location = {}; },
                        .expression = [](ParsedExpression& expr) { expr.SetQueryLocation({}); }});
    return make_uniq<SubqueryRef>(std::move(query));
  }

  const std::vector<Table>& mentioned_;
  const std::vector<Listed>& listing_;
  std::vector<Table>& scanned_;
  const Table* view_;  // Whose query this is, if any.
  bool may_fail_ = false;
  std::vector<Named> unaliased_;
  std::set<std::string> qualified_;
  size_t next_ = 0;
  Table last_;  // That was replaced, and by what.
  const TableRef* last_ref_ = nullptr;
};

}  // namespace

CatalogNeeds catalog_needs(QueryNode& query) {
  CatalogNeeds needs;
  walk(query, {.table = [&](unique_ptr<TableRef>& ref) {
         std::ranges::move(mentions_of(*ref), std::back_inserter(needs.mentions));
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
  std::vector<Table> scanned;
  NameReplacer(mentioned, listing, scanned).replace_all(query);
  return scanned;
}

}  // namespace aques::sql

#include "sources/sqlite/catalog.hpp"

#include <duckdb/common/string_util.hpp>

#include <algorithm>
#include <format>
#include <sstream>

#include "sources/common/errors.hpp"
#include "sources/common/statistics.hpp"
#include "sources/common/version.hpp"
#include "sources/sqlite/values.hpp"
#include "sql/dialects/dialect.hpp"
#include "sql/types.hpp"

namespace aques::sources::sqlite {
namespace {

using duckdb::LogicalType;
using duckdb::StringUtil;

/// How many rows decide the type of a column that declares none.
constexpr int type_sample_rows = 10'000;

/// A column as its table declares it.
struct Declaration {
  std::string name;
  std::string type;  ///< In capitals.
  bool not_null;
  bool primary_key;
  std::string collation;  ///< Empty for a view's.

  bool has(std::string_view word) const { return type.contains(word); }
  // SQLite's own rules for what it converts a value to before it stores or compares it.
  bool text_affinity() const { return !has("INT") && (has("CHAR") || has("CLOB") || has("TEXT")); }
  bool numeric_affinity() const {
    return has("INT") || !(text_affinity() || has("BLOB") || type.empty() || type == "ANY");
  }
};

std::string literal(const std::string& text) { return sql::quoted(text, '\''); }

std::vector<Declaration> declarations(Connection& connection, const sql::TableName& name, const std::stop_token& stop) {
  std::vector<Declaration> columns;
  const auto sql = std::format(
      "SELECT name, upper(type), \"notnull\", pk FROM pragma_table_xinfo({}) WHERE hidden <> 1", literal(name.table));
  for (const auto& row : connection.rows(sql, stop)) {
    const char* collation = nullptr;
    sqlite3_table_column_metadata(connection.handle(), "main", name.table.c_str(), row[0].c_str(), nullptr, &collation,
                                  nullptr, nullptr, nullptr);
    columns.push_back(
        {row[0], row[1], row[2] == "1", row[3] != "0", StringUtil::Upper(collation != nullptr ? collation : "")});
  }
  return columns;
}

/// Whether the table's one key column is its rowid, which is always an integer. Other keys have an index.
bool keyed_by_rowid(Connection& connection, const sql::TableName& name, const std::vector<Declaration>& columns,
                    const std::stop_token& stop) {
  const auto key = std::ranges::find(columns, true, &Declaration::primary_key);
  if (key == columns.end() || key->type != "INTEGER") return false;
  return connection
      .rows(std::format("SELECT 1 FROM pragma_index_list({}) WHERE origin = 'pk'", literal(name.table)), stop)
      .empty();
}

std::optional<LogicalType> declared_type(const Declaration& column) {
  if (column.has("BOOL")) return LogicalType::BOOLEAN;
  if (column.has("TIMESTAMP") || column.has("DATETIME")) {
    return column.has("TZ") || column.has("WITH TIME ZONE") ? LogicalType::TIMESTAMP_TZ : LogicalType::TIMESTAMP;
  }
  if (column.type == "DATE") return LogicalType::DATE;
  if (column.type == "TIME") return LogicalType::TIME;
  if (column.has("INT") && !column.has("POINT") && !column.has("INTERVAL")) return LogicalType::BIGINT;
  if (column.text_affinity()) return LogicalType::VARCHAR;
  if (column.has("BLOB")) return LogicalType::BLOB;
  if (column.has("REAL") || column.has("FLOA") || column.has("DOUB")) return LogicalType::DOUBLE;
  if (column.has("DEC") || column.has("NUM")) {
    std::istringstream digits(column.type.substr(column.type.find('(') + 1));
    unsigned width = 0;
    unsigned scale = 0;
    if (char comma = 0; digits >> width) digits >> comma >> scale;
    if (width >= 1 && width <= max_decimal_digits && scale <= width) {
      return LogicalType::DECIMAL(static_cast<uint8_t>(width), static_cast<uint8_t>(scale));
    }
  }
  return {};
}

LogicalType sampled_type(Connection& connection, const sql::Table& table, const Declaration& column,
                         const std::stop_token& stop) {
  const auto seen = connection.rows(std::format("SELECT group_concat(DISTINCT typeof(v)), max(v NOT BETWEEN -9e15 AND "
                                                "9e15) FROM (SELECT t.{} AS v FROM {} t LIMIT {})",
                                                sql::quoted(column.name, '"'), table.from, type_sample_rows),
                                    stop)[0];
  const bool numeric = column.has("DEC") || column.has("NUM");
  if (seen[0].contains("blob")) return LogicalType::BLOB;
  if (seen[0].contains("text") && !numeric) return LogicalType::VARCHAR;
  // A NUMERIC column stores 2.0 as an integer, so a fraction may yet come.
  if (seen[0].contains("real") || (numeric && seen[1] != "1")) return LogicalType::DOUBLE;
  return seen[0].contains("integer") ? LogicalType::BIGINT : LogicalType::VARCHAR;
}

/// Where the stored values are already in their form, an index on them can find the rows.
sql::Narrowing narrowing_for(const Declaration& column, const LogicalType& type) {
  if (!column.collation.empty() && column.collation != "BINARY" && column.collation != "NOCASE" &&
      column.collation != "RTRIM") {
    return sql::Narrowing::none;
  }
  if (type == LogicalType::BIGINT || type == LogicalType::DOUBLE) {
    return column.numeric_affinity() ? sql::Narrowing::order : sql::Narrowing::none;
  }
  if (type != LogicalType::VARCHAR || !column.text_affinity() || column.collation.empty()) return sql::Narrowing::none;
  return column.collation == "BINARY" ? sql::Narrowing::order : sql::Narrowing::equality;
}

void add_indexes(Connection& connection, sql::Table& table, const std::stop_token& stop) {
  const bool analyzed = !declarations(connection, {.table = "sqlite_stat1"}, stop).empty();
  const auto sql = std::format(
      "SELECT (SELECT count(*) FROM pragma_index_info(i.name)), \"unique\", {}, name "
      "FROM pragma_index_list({}) i WHERE NOT partial",
      analyzed ? "(SELECT stat FROM sqlite_stat1 WHERE idx = i.name)" : "''", literal(table.name.table));
  for (const auto& index : connection.rows(sql, stop)) {
    std::vector<size_t> keys;
    for (const auto& key :
         connection.rows(std::format("SELECT name FROM pragma_index_info({})", literal(index[3])), stop)) {
      const auto column = std::ranges::find(table.columns, key[0], &sql::Column::name);
      if (column == table.columns.end() || (!column->value.empty() && column->narrowing == sql::Narrowing::none)) break;
      keys.push_back(static_cast<size_t>(column - table.columns.begin()));
    }
    if (keys.empty()) continue;
    // ANALYZE leaves the table's rows, and then the rows for each value of the first key.
    double rows = 0;
    double rows_each = 0;
    if (std::istringstream(index[2]) >> rows >> rows_each && rows_each > 0)
      table.columns[keys[0]].distinct = rows / rows_each;
    if (index[1] == "1" && index[0] == "1") table.columns[keys[0]].distinct = std::max(table.rows, 0.0);
    table.indexes.push_back(std::move(keys));
  }
}

/// Counting reads the whole table, so past this many rows the span of the rowids stands in.
double count_rows(Connection& connection, const sql::Table& table, const std::stop_token& stop) {
  constexpr int counted_rows = 100'000;
  const auto number = [&](const std::string& sql) { return std::stod(connection.rows(sql, stop)[0][0]); };
  const double rows = number(std::format("SELECT count(*) FROM (SELECT 1 FROM {} LIMIT {})", table.from, counted_rows));
  if (rows < counted_rows) return rows;
  const bool has_rowid = sqlite3_table_column_metadata(connection.handle(), "main", table.name.table.c_str(), "_rowid_",
                                                       nullptr, nullptr, nullptr, nullptr, nullptr) == SQLITE_OK;
  if (!has_rowid) return number("SELECT count(*) FROM " + table.from);
  // Rowids may have gaps: those of the first rows give their density.
  return number(std::format(
      "SELECT {1} * (0.0 + (SELECT max(_rowid_) FROM {0}) - low) / (high - low) FROM (SELECT min(r) AS low, "
      "max(r) AS high FROM (SELECT _rowid_ AS r FROM {0} ORDER BY 1 LIMIT {1}))",
      table.from, counted_rows));
}

std::string version_of(const std::vector<Declaration>& columns, bool by_rowid) {
  std::string facts = by_rowid ? "rowid" : "";
  for (const auto& column : columns) {
    facts +=
        std::format("{}\n{}\n{}{}{}", column.name, column.type, column.not_null, column.primary_key, column.collation);
  }
  return columns.empty() ? "" : digest(facts);
}

}  // namespace

std::vector<sql::TableName> list(Connection& connection, const std::string& source, const std::stop_token& stop) {
  std::vector<sql::TableName> names;
  for (const auto& row : connection.rows(
           "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1",
           stop)) {
    names.push_back({source, "", row[0]});
  }
  return names;
}

std::string current_version(Connection& connection, const sql::TableName& name, const std::stop_token& stop) {
  const auto columns = declarations(connection, name, stop);
  return version_of(columns, keyed_by_rowid(connection, name, columns, stop));
}

sql::Table describe(Connection& connection, const sql::TableName& name, const Options& options,
                    const std::stop_token& stop) {
  const auto declared = declarations(connection, name, stop);
  if (declared.empty()) throw sql::SchemaChanged(name.text());
  const bool by_rowid = keyed_by_rowid(connection, name, declared, stop);
  const bool utf8 = connection.rows("PRAGMA encoding", stop)[0][0] == "UTF-8";
  sql::Table table{.name = name,
                   .dialect = "sqlite",
                   .from = "main." + sql::quoted(name.table, '"'),
                   .version = version_of(declared, by_rowid)};
  if (const bool is_view = declared[0].collation.empty(); !is_view) table.rows = count_rows(connection, table, stop);

  const auto overrides = options.overrides(name, names_of(declared));
  for (const auto& declaration : declared) {
    const size_t position = table.columns.size();
    auto type = overrides.contains(position) ? overrides.at(position) : declared_type(declaration);
    if (!type) type = sampled_type(connection, table, declaration, stop);
    if (!Form::exists(*type)) throw unsupported_override(name, declaration.name, type->ToString());
    auto& column = table.columns.emplace_back(declaration.name, sql::type_text(*type), !declaration.not_null);
    if (by_rowid && declaration.primary_key && *type == LogicalType::BIGINT) {
      column.nullable = false;
      column.distinct = table.rows;
      set_range(column, connection.rows(std::format("SELECT (SELECT min({0}) FROM {1}), (SELECT max({0}) FROM {1})",
                                                    sql::quoted(column.name, '"'), table.from),
                                        stop)[0]);
      table.indexes.push_back({position});
      continue;
    }
    std::string origin = name.table + "." + column.name;
    std::ranges::replace(origin, '{', '(');
    column.value = std::format("aques_read({{0}}, '{}', {})", column.type, literal(origin));
    column.narrowing = narrowing_for(declaration, *type);
    column.opaque = !utf8 && *type == LogicalType::VARCHAR;  // UTF-16 sorts differently.
  }
  add_indexes(connection, table, stop);
  return table;
}

}  // namespace aques::sources::sqlite

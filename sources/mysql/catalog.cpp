#include "sources/mysql/catalog.hpp"

#include <algorithm>
#include <format>

#include "sources/common/errors.hpp"
#include "sources/common/statistics.hpp"
#include "sources/common/version.hpp"
#include "sources/mysql/types.hpp"
#include "sql/dialects/dialect.hpp"
#include "sql/types.hpp"

namespace aques::sources::mysql {
namespace {

/// How many rows are looked at for what the catalog lacks: it knows nothing about columns without an index.
constexpr int sample_rows = 2'000;

enum Definition { column_name, declared_type, collation, nullable };
enum IndexKey { non_unique = 1, index_name, key_position, key_name, cardinality = 6, index_type = 10 };

std::string identifier(const std::string& name) { return sql::quoted(name, '`'); }

/// A name as a string that is safe under every sql_mode, and that the catalog's indexes can look up.
std::string literal(const std::string& text) {
  std::string hex;
  for (const char byte : text) hex += std::format("{:02x}", byte);
  return "_utf8mb4 x'" + hex + "'";
}

double number_in(const std::string& text) { return text.empty() ? 0 : std::stod(text); }

void add_columns(sql::Table& table, const Rows& definition, const Options& options) {
  std::vector<std::string> names;
  for (const auto& row : definition) names.push_back(row[column_name]);
  const auto overrides = options.overrides(table.name, names);
  for (const auto& row : definition) {
    const auto chosen = overrides.find(table.columns.size());
    auto column = chosen == overrides.end() ? column_for(row[declared_type], row[collation])
                                            : column_as(row[declared_type], chosen->second);
    if (!column) throw unsupported_override(table.name, row[column_name], chosen->second.ToString());
    column->name = row[column_name];
    column->nullable = row[nullable] != "NO" || column->value.contains("NULL");
    table.columns.push_back(std::move(*column));
  }
}

void add_indexes(sql::Table& table, const Rows& keys) {
  for (const auto& key : keys) {
    const auto column = std::ranges::find(table.columns, key[key_name], &sql::Column::name);
    const auto position = static_cast<size_t>(number_in(key[key_position]));
    if (position == 1) table.indexes.emplace_back();
    if (column == table.columns.end() || table.indexes.back().size() + 1 != position) continue;
    if (position == 1) column->distinct = number_in(key[cardinality]);
    const bool usable = (key[index_type] == "BTREE" || key[index_type] == "HASH") &&
                        (column->value.empty() || column->narrowing != sql::Narrowing::none);
    if (usable) table.indexes.back().push_back(static_cast<size_t>(column - table.columns.begin()));
  }
  std::erase_if(table.indexes, [](const auto& index) { return index.empty(); });
}

/// Estimates from the first rows, which may be unlike the rest. The range of an indexed column is looked up instead.
void add_sample(sql::Table& table, Connection& connection, const std::stop_token& stop) {
  std::string picked = "1 AS ` `";
  std::string measures = "COUNT(*)";
  std::vector<sql::Column*> sampled;
  for (auto& column : table.columns) {
    if (column.opaque) continue;
    const std::string name = identifier(column.name);
    const bool is_text = column.type == "VARCHAR" || column.type == "BLOB";
    const bool indexed =
        std::ranges::any_of(table.indexes, [&](const auto& index) { return &table.columns[index[0]] == &column; });
    const auto extreme = [&](const char* which) {
      return is_text   ? "NULL"
             : indexed ? std::format("(SELECT {}({}) FROM {})", which, name, table.from)
                       : std::format("{}({})", which, name);
    };
    picked += ", " + name;
    measures +=
        std::format(", COUNT(DISTINCT CRC32({0})), AVG(LENGTH({0})), {1}, {2}", name, extreme("MIN"), extreme("MAX"));
    sampled.push_back(&column);
  }
  const auto row = connection.run(
      {std::format("SELECT {} FROM (SELECT {} FROM {} LIMIT {}) sample", measures, picked, table.from, sample_rows)},
      {stop})[0][0];
  const double rows = number_in(row[0]);
  table.rows = rows < sample_rows ? rows : std::max(table.rows, rows);
  for (size_t at = 1; auto* column : sampled) {
    const double distinct = number_in(row[at]);
    // Values that mostly repeat have probably all been seen.
    if (column->distinct == 0 || rows < sample_rows)
      column->distinct = 2 * distinct < rows || rows == 0 ? distinct : distinct / rows * table.rows;
    if (column->type == "VARCHAR" || column->type == "BLOB") column->width_bytes = number_in(row[at + 1]);
    set_range(*column, {row[at + 2], row[at + 3]});
    at += 4;
  }
}

}  // namespace

std::string qualified(const sql::TableName& name) {
  return (name.schema.empty() ? "" : identifier(name.schema) + ".") + identifier(name.table);
}

std::string tables_statement() {
  return "SELECT IF(DATABASE() IS NULL, table_schema, ''), table_name FROM information_schema.tables WHERE "
         "table_schema = DATABASE() "
         "OR DATABASE() IS NULL AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') "
         "ORDER BY 1, 2";
}

std::string definition_statement(const sql::TableName& name) { return "SHOW FULL COLUMNS FROM " + qualified(name); }

std::string version_of(const Rows& definition) {
  std::string facts;
  for (const auto& row : definition)
    facts += std::format("{}\n{}\n{}\n{}", row[column_name], row[declared_type], row[collation], row[nullable]);
  return digest(facts);
}

sql::Table describe(Connection& connection, const sql::TableName& name, const Options& options,
                    const std::stop_token& stop) {
  sql::Table table{.name = name, .dialect = "mysql", .from = qualified(name)};
  const auto answers =
      connection.run({definition_statement(name), "SHOW INDEX FROM " + table.from,
                      std::format("SELECT table_rows FROM information_schema.tables WHERE table_type <> 'VIEW' AND "
                                  "table_schema = {} AND table_name = {}",
                                  name.schema.empty() ? "DATABASE()" : literal(name.schema), literal(name.table))},
                     {stop});
  table.version = version_of(answers[0]);
  add_columns(table, answers[0], options);
  add_indexes(table, answers[1]);
  if (const bool is_view = answers[2].empty(); !is_view) {
    table.rows = number_in(answers[2][0][0]);
    add_sample(table, connection, stop);
  }
  return table;
}

}  // namespace aques::sources::mysql

#include "sources/postgres/catalog.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <sstream>

#include "sources/common/errors.hpp"
#include "sources/common/statistics.hpp"
#include "sources/common/version.hpp"
#include "sql/dialects/dialect.hpp"

namespace aques::sources::postgres {
namespace {

/// How many rows decide the scale of a NUMERIC that declares none.
constexpr const char* scale_sample_rows = "10000";

constexpr const char* tables_sql = R"(
SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
ORDER BY 1, 2)";

// `step` peels domains and arrays off a type. Each OFFSET 0 keeps a look-up on its index, however large the catalog.
constexpr const char* definition_sql = R"(
SELECT a.attname, a.attnum,
  a.attnotnull AND c.relkind IN ('r', 'p') AND NOT EXISTS (
    SELECT FROM pg_constraint WHERE conrelid = to_regclass($1) AND contype = 'n' AND conkey[1] = a.attnum
      AND (connoinherit OR NOT convalidated)),
  t.type, t.modifier, CASE WHEN t.is_array THEN greatest(a.attndims, 1) ELSE 0 END,
  a.attcollation NOT IN (0, 100),
  CASE WHEN t.type >= 16384 THEN (
    SELECT string_agg('''' || replace(enumlabel, '''', '''''') || '''', ', ' ORDER BY enumsortorder)
    FROM pg_enum WHERE enumtypid = t.type) END,
  c.relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, 'SELECT'),
  c.relkind <> 'f' AND c.relispopulated AND has_column_privilege(c.oid, a.attnum, 'SELECT'),
  current_setting('server_encoding') = 'UTF8'
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid, LATERAL (
  WITH RECURSIVE step(type, modifier, is_array, depth) AS (
    SELECT a.atttypid, a.atttypmod, false, 0
    UNION ALL
    SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
      CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END, is_array OR typtype <> 'd', depth + 1
    FROM step, LATERAL (SELECT * FROM pg_type WHERE oid = step.type OFFSET 0) outer_type
    WHERE typtype = 'd' OR (typinput = 'array_in'::regproc AND NOT is_array))
  SELECT * FROM step ORDER BY depth DESC LIMIT 1) t
WHERE c.oid = to_regclass($1) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum)";
enum Definition { name, number, not_null, type, modifier, dimensions, collated, labels, can_lock, can_sample, utf8 };

// Rows are scaled by growth since the last ANALYZE, as the planner does. Ranges of blocks need PostgreSQL 14.
constexpr const char* size_sql = R"(
SELECT sum(CASE WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages * blocks END),
  sum(blocks * current_setting('block_size')::int) FILTER (WHERE relpages = 0 OR reltuples <= 0),
  max(blocks) FILTER (WHERE oid = to_regclass($1) AND NOT relhassubclass AND relam = 2
                        AND current_setting('server_version_num')::int >= 140000)
FROM pg_class, LATERAL (SELECT pg_relation_size(oid) / current_setting('block_size')::int AS blocks) size
WHERE relkind IN ('r', 'm')
  AND oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree(to_regclass($1))) || to_regclass($1)::oid))";

constexpr const char* statistics_sql = R"(
SELECT attname, n_distinct, avg_width, bounds[1], bounds[cardinality(bounds)], array_to_string(common, '|')
FROM pg_stats, LATERAL (SELECT histogram_bounds::text::text[] AS bounds,
  most_common_vals::text::text[] AS common OFFSET 0) lists
WHERE schemaname = $1 AND tablename = $2 ORDER BY inherited)";

constexpr const char* indexes_sql = R"(
SELECT array_to_string(indkey[0:indnkeyatts - 1], ' '), indisunique
FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid JOIN pg_am ON pg_am.oid = relam
WHERE indrelid = to_regclass($1) AND indisvalid AND indpred IS NULL AND amname IN ('btree', 'hash')
ORDER BY indisprimary DESC, indexrelid)";

std::string schema_of(const sql::TableName& table) { return table.schema.empty() ? default_schema : table.schema; }

double number_in(const std::string& text) { return text.empty() ? 0 : std::stod(text); }

Declaration declaration_in(const std::vector<std::string>& row) {
  return {.type = static_cast<Oid>(std::stoul(row[type])),
          .modifier = std::stoi(row[modifier]),
          .dimensions = std::stoi(row[dimensions]),
          .collated = row[collated] == "t",
          .labels = row[labels],
          .utf8 = row[utf8] == "t"};
}

/// Asks for the most digits after the point, and before it, among a column's values, or its first ones.
Statement digits_statement(const sql::Table& table, const std::string& column, bool is_array, bool all_rows) {
  return {std::format(
      "SELECT coalesce(max(scale(v)), 0), coalesce(max(length(trunc(abs(v))::text)), 0) "
      "FROM (SELECT {}({}) AS v FROM {} LIMIT {}) sample",
      is_array ? "unnest" : "", sql::quoted(column, '"'), table.from, all_rows ? "ALL" : scale_sample_rows)};
}

void add_statistics(sql::Table& table, const std::vector<std::string>& size, const Rows& statistics) {
  std::map<std::string_view, sql::Column*> columns;
  for (auto& column : table.columns) columns[column.name] = &column;
  if (!size[0].empty() || !size[1].empty()) {
    constexpr double row_header_bytes = 28;
    constexpr double guessed_value_bytes = 10;
    const double row_bytes = row_header_bytes + guessed_value_bytes * static_cast<double>(columns.size());
    table.rows = std::round(number_in(size[0]) + number_in(size[1]) / row_bytes);
  }
  table.blocks = static_cast<uint64_t>(number_in(size[2]));

  for (const auto& row : statistics) {
    if (!columns.contains(row[0])) continue;
    sql::Column& column = *columns[row[0]];
    const double distinct = number_in(row[1]);  // A negative one is a share of the rows.
    column.distinct = distinct >= 0 ? distinct : std::round(-distinct * std::max(table.rows, 0.0));
    column.width_bytes = number_in(row[2]);
    // The histogram leaves out the most common values.
    std::vector<std::string> samples{row[3], row[4]};
    for (const auto common : std::views::split(row[5], '|')) samples.emplace_back(std::string_view(common));
    set_range(column, samples);
  }
}

void add_indexes(sql::Table& table, const Rows& definition, const Rows& indexes) {
  for (const auto& index : indexes) {
    std::vector<size_t> keys;
    std::istringstream numbers(index[0]);
    for (std::string key; numbers >> key && key != "0";) {
      const auto row = std::ranges::find(definition, key, [](const auto& column) { return column[number]; });
      if (row != definition.end()) keys.push_back(static_cast<size_t>(row - definition.begin()));
    }
    if (keys.empty()) continue;
    if (index[1] == "t" && !index[0].contains(' ')) table.columns[keys[0]].distinct = std::max(table.rows, 0.0);
    table.indexes.push_back(std::move(keys));
  }
}

}  // namespace

std::string qualified(const sql::TableName& name) {
  return sql::quoted(schema_of(name), '"') + "." + sql::quoted(name.table, '"');
}

Statement tables_statement() { return {tables_sql}; }

Statement definition_statement(const sql::TableName& name) { return {definition_sql, {qualified(name)}, true}; }

std::string Catalog::version_of(const sql::TableName& name, const Rows& definition) const {
  std::string facts;
  for (const auto& value : std::views::join(definition)) facts.append(value).push_back('\0');
  const std::scoped_lock lock(mutex_);
  if (const auto seen = seen_.find(name); seen != seen_.end()) {
    for (const auto& [column, digits] : seen->second) facts += digits.type;
  }
  return (definition.empty() ? "" : definition[0][can_lock]) + digest(facts);
}

bool lockable(const std::string& version) { return version.starts_with('t'); }

bool Catalog::widen(Connection& connection, const sql::TableVersion& table, const std::stop_token& stop) {
  if (const std::scoped_lock lock(mutex_); !seen_.contains(table.name)) return false;
  return describe(connection, table.name, true, stop).version != table.version;
}

sql::Column Catalog::measured_column(const sql::TableName& table, const std::string& column, Declaration declared,
                                     const std::vector<std::string>& digits, bool all_rows) {
  const std::scoped_lock lock(mutex_);
  Digits& seen = seen_[table][column];
  const Digits found{std::stoi(digits[0]), std::stoi(digits[1])};
  if (all_rows) seen = found;
  declared.seen_scale = std::max(seen.scale, found.scale);
  declared.seen_whole_digits = std::max(seen.whole, found.whole);
  sql::Column measured = column_for(declared);
  seen.type = measured.type;
  return measured;
}

sql::Table Catalog::describe(Connection& connection, const sql::TableName& name, bool all_rows,
                             const std::stop_token& stop) {
  sql::Table table{.name = name, .dialect = "postgres", .from = qualified(name)};
  const auto answers = connection.run({definition_statement(name),
                                       {size_sql, {table.from}, true},
                                       {statistics_sql, {schema_of(name), name.table}, true},
                                       {indexes_sql, {table.from}, true}},
                                      {stop});
  const Rows& definition = answers[0];
  if (definition.empty()) throw sql::SchemaChanged(name.text());
  std::vector<std::string> names;
  for (const auto& row : definition) names.push_back(row[Definition::name]);
  const auto overrides = options_.overrides(name, names);
  for (size_t i = 0; i < names.size(); ++i) {
    const Declaration declared = declaration_in(definition[i]);
    std::optional<sql::Column> column;
    if (const auto chosen = overrides.find(i); chosen != overrides.end()) {
      column = column_as(declared, chosen->second);
      if (!column) throw unsupported_override(name, names[i], chosen->second.ToString());
    } else if (lacks_scale(declared) && definition[i][can_sample] == "t") {
      const auto digits =
          connection.run({digits_statement(table, names[i], declared.dimensions > 0, all_rows)}, {stop});
      column = measured_column(name, names[i], declared, digits[0][0], all_rows);
    } else {
      column = column_for(declared);
    }
    column->name = names[i];
    column->nullable = definition[i][not_null] != "t";
    table.columns.push_back(std::move(*column));
  }
  table.version = version_of(name, definition);
  add_statistics(table, answers[1][0], answers[2]);
  add_indexes(table, definition, answers[3]);
  return table;
}

}  // namespace aques::sources::postgres

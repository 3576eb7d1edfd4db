#include "sql/execute/restriction.hpp"

#include <duckdb/common/types/data_chunk.hpp>
#include <duckdb/function/create_sort_key.hpp>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "sql/dialects/dialect.hpp"
#include "sql/types.hpp"
#include "sql/write/gaps.hpp"

namespace aques::sql {
namespace {

using namespace duckdb;

/// A row of `chunk`, typed as the columns that it will be compared with. Nothing for a key that is NULL, or that such a
/// column cannot hold: it matches no row.
std::optional<std::vector<Value>> typed_key(const DataChunk& chunk, idx_t row, const KeyList& keys) {
  std::vector<Value> key;
  for (idx_t column = 0; column < chunk.ColumnCount(); ++column) {
    Value& value = key.emplace_back(chunk.GetValue(column, row));
    if (value.IsNull() || (value.type() != keys.types[column] && !value.DefaultTryCastAs(keys.types[column])))
      return {};
  }
  return key;
}

/// In order, or PostgreSQL would sort them again for each row that drives an index lookup. Nothing if there are more
/// than `most`.
std::optional<KeyList> distinct_keys(const KeySource& source, size_t most) {
  KeyList keys;
  for (const auto& column : source.route.columns) keys.types.push_back(parse_type(column.type));
  const vector<column_t> picked(source.route.from_columns.begin(), source.route.from_columns.end());
  const vector<OrderModifiers> order(picked.size(), {OrderType::ASCENDING, OrderByNullType::NULLS_LAST});
  DataChunk chunk;
  chunk.Initialize(Allocator::DefaultAllocator(), parse_types(source.columns));
  vector<LogicalType> picked_types;
  for (const auto column : picked) picked_types.push_back(chunk.data[column].GetType());
  DataChunk key_columns;
  key_columns.InitializeEmpty(picked_types);

  std::unordered_set<std::string> seen;
  std::vector<std::pair<std::string_view, std::vector<Value>>> found;  // by sort key, which `seen` holds
  source.rows->peek([&](std::string batches) {
    PageReader reader;
    reader.reset(std::move(batches));
    while (reader.read(chunk)) {
      key_columns.ReferenceColumns(chunk, picked);
      Vector encoded(LogicalType::BLOB);
      CreateSortKeyHelpers::CreateSortKey(key_columns, order, encoded);
      encoded.Flatten(chunk.size());
      for (idx_t row = 0; row < chunk.size(); ++row) {
        const auto [sort_key, is_new] = seen.insert(FlatVector::GetData<string_t>(encoded)[row].GetString());
        if (!is_new) continue;
        if (auto key = typed_key(key_columns, row, keys)) found.emplace_back(*sort_key, std::move(*key));
      }
    }
    return found.size() <= most;
  });
  if (found.size() > most) return {};
  std::ranges::sort(found, {}, [](const auto& entry) { return entry.first; });
  for (auto& entry : found) keys.rows.push_back(std::move(entry.second));
  return keys;
}

std::vector<std::string> column_texts(const KeyRoute& route) {
  std::vector<std::string> texts;
  texts.reserve(route.columns.size());
  for (const auto& column : route.columns) texts.push_back(column.sql);
  return texts;
}

/// The conditions for the gaps of one fragment.
class Conditions {
 public:
  void add(size_t gap, const std::string& condition) {
    std::string& all = by_gap_[gap];
    all += (all.empty() ? "" : " AND ") + condition;
  }
  void add(const KeyRoute& route, const std::string& condition) {
    add(route.gap, route.keeps_nulls ? "(" + condition + " OR " + route.columns[0].sql + " IS NULL)" : condition);
  }
  std::string fill(const std::string& sql) {
    return fill_conditions(sql, [&](size_t gap) { return by_gap_[gap]; });
  }

 private:
  std::map<size_t, std::string> by_gap_;
};

}  // namespace

Restricted restrict_fragment(const Fragment& fragment, const std::vector<KeySource>& keys, Part part) {
  const Dialect& dialect = dialect_named(fragment.dialect);
  Restricted result;
  Conditions conditions;
  size_t bytes = fragment.sql.size();
  for (const auto& source : keys) {
    const auto list = distinct_keys(source, dialect.max_keys);
    std::optional<std::string> condition;
    if (list)
      condition =
          list->rows.empty() ? "1 = 0" : dialect.among(dialect, column_texts(source.route), *list, source.by_lookup);
    const bool fits = condition && !condition->contains('\0') && bytes + condition->size() <= max_keys_bytes;
    result.keys.push_back(fits ? list->rows.size() : Restricted::left_out);
    if (!fits) continue;
    bytes += condition->size();
    conditions.add(source.route, *condition);
  }
  if (part.count > 1) {
    const auto edge = [&](unsigned number) { return fragment.blocks * number / part.count; };
    const bool is_last = part.number + 1 == part.count;  // It also takes the blocks added since they were counted.
    conditions.add(0, dialect.part(fragment.part_alias, edge(part.number),
                                   is_last ? std::nullopt : std::optional(edge(part.number + 1))));
  }
  result.sql = conditions.fill(fragment.sql);
  return result;
}

std::string outline(const Plan& plan, size_t number) {
  Conditions conditions;
  for (const auto& use : plan.schedule.steps[number].keys) {
    const KeyRoute& route = plan.schedule.routes[use.route];
    std::string columns;
    for (const auto& column : route.columns) columns += (columns.empty() ? "" : ", ") + column.sql;
    if (route.columns.size() > 1) columns = "(" + columns + ")";
    conditions.add(route, columns + " IN (<keys from #" + std::to_string(route.from + 1) + ">)");
  }
  return conditions.fill(plan.fragments[number].sql);
}

}  // namespace aques::sql

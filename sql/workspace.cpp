#include "sql/workspace.hpp"

#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <duckdb/common/types/blob.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/binder.hpp>

#include "sql/packed_keys.hpp"
#include "sql/time_zone.hpp"
#include "sql/types.hpp"

namespace aques::sql {
namespace {

struct Tables : ClientContextState {
  explicit Tables(std::vector<Table> all) : all(std::move(all)) {}
  std::vector<Table> all;
};

struct Scanned : TableFunctionData {
  explicit Scanned(size_t position) : position(position) {}
  unique_ptr<FunctionData> Copy() const override { return make_uniq<Scanned>(position); }
  size_t position;
};

const Table& table_at(ClientContext& context, size_t position) {
  return context.registered_state->Get<Tables>(scan_function_name)->all.at(position);
}

void list_columns(const Table& table, vector<LogicalType>& types, vector<string>& names) {
  for (const auto& column : table.columns) {
    names.push_back(column.name);
    types.push_back(parse_type(column.type));
  }
}

virtual_column_map_t no_column(ClientContext& /*context*/, optional_ptr<FunctionData> /*data*/) {
  return {{COLUMN_IDENTIFIER_EMPTY, TableColumn("", LogicalType::BOOLEAN)}};
}

// It is never run: the optimizer turns each scan into SQL, and the executor turns each into an input.
TableFunction scan_function() {
  TableFunction function(scan_function_name, {LogicalType::UBIGINT}, nullptr);
  function.projection_pushdown = true;
  function.get_virtual_columns = no_column;
  function.bind = [](ClientContext& context, TableFunctionBindInput& input, vector<LogicalType>& types,
                     vector<string>& names) -> unique_ptr<FunctionData> {
    const auto position = input.inputs[0].GetValue<uint64_t>();
    list_columns(table_at(context, position), types, names);
    return make_uniq<Scanned>(position);
  };
  function.cardinality = [](ClientContext& context, const FunctionData* data) {
    const double rows = table_at(context, data->Cast<Scanned>().position).rows;
    return rows < 0 ? make_uniq<NodeStatistics>() : make_uniq<NodeStatistics>(static_cast<idx_t>(std::min(rows, 1e15)));
  };
  // DuckDB takes a column's bounds for facts, so it gets distinct counts only.
  function.statistics = [](ClientContext& context, const FunctionData* data, column_t index) {
    const Table& table = table_at(context, data->Cast<Scanned>().position);
    if (index >= table.columns.size()) return unique_ptr<BaseStatistics>();
    auto statistics = BaseStatistics::CreateUnknown(parse_type(table.columns[index].type));
    statistics.SetDistinctCount(static_cast<idx_t>(std::clamp(table.columns[index].distinct, 0.0, 1e15)));
    return statistics.ToUnique();
  };
  return function;
}

void finish_average(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  const LogicalType& type = arguments.data[0].GetType();
  const double scale = type.id() == LogicalTypeId::DECIMAL
                           ? Hugeint::Cast<double>(Hugeint::POWERS_OF_TEN[DecimalType::GetScale(type)])
                           : 1;
  TernaryExecutor::Execute<hugeint_t, int64_t, bool, double>(
      arguments.data[0], arguments.data[1], arguments.data[2], result, arguments.size(),
      [&](hugeint_t sum, int64_t count, bool narrow) {
        // DuckDB divides 16-bit values in double precision, and wider ones in extended.
        if (narrow) return Hugeint::Cast<double>(sum) / (static_cast<double>(count) * scale);
        return static_cast<double>(Hugeint::Cast<long double>(sum) / (static_cast<long double>(count) * scale));
      });
}

template <class T>
std::string save_object(const T& object) {
  MemoryStream stream;
  SerializationOptions options;
  options.serialization_compatibility = SerializationCompatibility::Latest();
  BinarySerializer::Serialize(object, stream, options);
  return Blob::ToBase64(string_t(const_char_ptr_cast(stream.GetData()), NumericCast<uint32_t>(stream.GetPosition())));
}

}  // namespace

void register_functions(DuckDB& database) {
  ExtensionLoader loader(*database.instance, "aques");
  loader.RegisterFunction(scan_function());
  loader.RegisterFunction(among_keys_function());
  loader.RegisterFunction(ScalarFunction(average_function_name,
                                         {LogicalType::ANY, LogicalType::BIGINT, LogicalType::BOOLEAN},
                                         LogicalType::DOUBLE, finish_average));
}

Workspace::Workspace(const Engine& engine, std::vector<Table> tables, const std::string& time_zone)
    : connection_(engine.database()) {
  use_time_zone(context(), time_zone);
  tables_ = &context().registered_state->GetOrCreate<Tables>(scan_function_name, std::move(tables))->all;
  context().config.enable_optimizer = false;   // Each stage calls the passes that it wants.
  context().transaction.SetAutoCommit(false);  // Opens a transaction, which the catalog needs.
}

std::optional<size_t> Workspace::scanned(const LogicalOperator& op) {
  if (op.type != Op::LOGICAL_GET) return {};
  const auto& get = op.Cast<LogicalGet>();
  if (get.function.name != scan_function_name) return {};
  return get.bind_data->Cast<Scanned>().position;
}

Node Workspace::scan(const Table& table, size_t position, idx_t index) const {
  vector<LogicalType> types;
  vector<string> names;
  list_columns(table, types, names);
  auto get = make_uniq<LogicalGet>(index, scan_function(), make_uniq<Scanned>(position), types, names,
                                   no_column(context(), nullptr));
  get->parameters.push_back(Value::UBIGINT(position));
  for (idx_t column = 0; column < types.size(); ++column) get->AddColumnId(column);
  return get;
}

std::string Workspace::save(const LogicalOperator& tree) const { return save_object(tree); }

Node Workspace::load(const std::string& tree) const {
  std::string bytes = Blob::FromBase64(tree);
  MemoryStream stream(data_ptr_cast(bytes.data()), bytes.size());
  bound_parameter_map_t parameters;
  return BinaryDeserializer::Deserialize<LogicalOperator>(stream, context(), parameters);
}

shared_ptr<Binder> Workspace::binder_after(LogicalOperator& tree) const {
  idx_t highest = 0;
  for_each_operator(tree, [&](LogicalOperator& op) {
    for (const idx_t index : op.GetTableIndex()) highest = std::max(highest, index);
    if (is_join(op)) highest = std::max(highest, op.Cast<LogicalJoin>().mark_index);
    if (op.type != Op::LOGICAL_EMPTY_RESULT) return;
    for (const idx_t index : tables_returned(op)) highest = std::max(highest, index);
  });
  auto binder = Binder::CreateBinder(context());
  while (binder->GenerateTableIndex() < highest) {
  }
  return binder;
}

std::string save_values(const vector<Value>& values) {
  if (values.empty()) return {};
  child_list_t<Value> fields;
  for (const auto& value : values) fields.emplace_back("", value);
  return save_object(Value::STRUCT(std::move(fields)));
}

vector<Value> load_values(const std::string& text) {
  if (text.empty()) return {};
  std::string bytes = Blob::FromBase64(text);
  MemoryStream stream(data_ptr_cast(bytes.data()), bytes.size());
  BinaryDeserializer deserializer(stream);
  deserializer.Begin();
  return StructValue::GetChildren(Value::Deserialize(deserializer));
}

void fill_parameters(LogicalOperator& tree, const vector<Value>& values) {
  const auto fill = [&](Expr& part) {
    if (part->GetExpressionClass() != ExpressionClass::BOUND_PARAMETER) return;
    const size_t position = std::stoul(part->Cast<BoundParameterExpression>().identifier);
    part = make_uniq<BoundConstantExpression>(values.at(position));
  };
  for_each_operator(
      tree, [&](LogicalOperator& op) { for_each_expression(op, [&](Expr& expr) { for_each_part(expr, fill); }); });
}

}  // namespace aques::sql

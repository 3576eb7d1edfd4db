#include "sql/output/caster.hpp"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/main/connection.hpp>

namespace aques::sql {

Caster::Caster(const Engine* engine) : engine_(engine) {}
Caster::~Caster() = default;

duckdb::ClientContext& Caster::context() {
  if (!connection_) {
    if (engine_ == nullptr) engine_ = &own_engine_.emplace(EngineSettings{});
    connection_ = std::make_unique<duckdb::Connection>(engine_->database());
    connection_->BeginTransaction();
  }
  return *connection_->context;
}

duckdb::Vector Caster::cast(duckdb::Vector& values, size_t count, const duckdb::LogicalType& type) {
  if (values.GetType() == type) return duckdb::Vector(values);
  duckdb::Vector result(type, std::max<size_t>(count, 1));
  if (duckdb::TypeVisitor::Contains(values.GetType(), duckdb::LogicalTypeId::TIMESTAMP_TZ)) {
    duckdb::VectorOperations::Cast(context(), values, result, count);
  } else {
    duckdb::VectorOperations::DefaultCast(values, result, count);
  }
  result.Flatten(count);
  return result;
}

TextColumn Caster::text(duckdb::Vector& values, size_t count) {
  return TextColumn(cast(values, count, duckdb::LogicalType::VARCHAR));
}

std::vector<TextColumn> Caster::text(duckdb::DataChunk& chunk) {
  std::vector<TextColumn> columns;
  columns.reserve(chunk.ColumnCount());
  for (auto& column : chunk.data) columns.push_back(text(column, chunk.size()));
  return columns;
}

}  // namespace aques::sql

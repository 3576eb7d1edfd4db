#include "sql/output/caster.hpp"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/main/connection.hpp>

#include "sql/time_zone.hpp"

namespace aques::sql {

Caster::Caster(const ResultColumns& columns, const Engine* engine) : engine_(engine) {
  for (const auto& column : columns) {
    if (!column.time_zone.empty()) time_zone_ = column.time_zone;
  }
}

Caster::~Caster() = default;

duckdb::ClientContext& Caster::context() {
  if (!connection_) {
    if (engine_ == nullptr) engine_ = &own_engine_.emplace(EngineSettings{});
    connection_ = std::make_unique<duckdb::Connection>(engine_->database());
    use_time_zone(*connection_->context, time_zone_);
    connection_->BeginTransaction();
  }
  return *connection_->context;
}

duckdb::Vector Caster::cast(duckdb::Vector& values, size_t count, const duckdb::LogicalType& type) {
  if (values.GetType() == type) return duckdb::Vector(values);
  duckdb::Vector result(type, std::max<size_t>(count, 1));
  if (has_instants(values.GetType())) {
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

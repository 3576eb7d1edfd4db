#pragma once
// Private to sql/output/.

#include <duckdb/common/types/data_chunk.hpp>
#include <optional>

#include "sql/engine.hpp"
#include "sql/pages/columns.hpp"

namespace duckdb {
class Connection;
}

namespace aques::sql {

/// A column as DuckDB spells it.
class TextColumn {
 public:
  explicit TextColumn(duckdb::Vector text) : text_(std::move(text)) {}

  bool is_null(size_t row) const { return duckdb::FlatVector::IsNull(text_, row); }
  std::string_view operator[](size_t row) const {
    const auto& value = duckdb::FlatVector::GetData<duckdb::string_t>(text_)[row];
    return {value.GetData(), value.GetSize()};
  }

 private:
  duckdb::Vector text_;
};

/// Converts values as a query would. Only time zones need a DuckDB instance, so without `engine` it opens one of
/// its own when it first meets them.
class Caster {
 public:
  /// For the values of a result with these `columns`, which say its time zone.
  explicit Caster(const ResultColumns& columns, const Engine* engine = nullptr);
  ~Caster();

  duckdb::Vector cast(duckdb::Vector& values, size_t count, const duckdb::LogicalType& type);
  TextColumn text(duckdb::Vector& values, size_t count);
  std::vector<TextColumn> text(duckdb::DataChunk& chunk);

  duckdb::ClientContext& context();

 private:
  std::optional<Engine> own_engine_;
  const Engine* engine_;
  std::string time_zone_;
  std::unique_ptr<duckdb::Connection> connection_;
};

}  // namespace aques::sql

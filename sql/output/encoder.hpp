#pragma once
// Private to sql/output/: what the formats have in common.

#include <duckdb/common/types/data_chunk.hpp>

#include "sql/output/caster.hpp"
#include "sql/output/result_writer.hpp"

namespace aques::sql {

/// What a result holds and where it goes.
struct Output {
  ResultColumns columns;
  duckdb::vector<duckdb::LogicalType> types;
  Caster& caster;
  ByteSink sink;
};

/// One format.
class Encoder {
 public:
  virtual ~Encoder() = default;
  virtual void write(duckdb::DataChunk& chunk) = 0;
  virtual void finish() {}
};

std::unique_ptr<Encoder> make_table_encoder(const Output& output);
std::unique_ptr<Encoder> make_csv_encoder(const Output& output);
std::unique_ptr<Encoder> make_spreadsheet_encoder(const Output& output);
std::unique_ptr<Encoder> make_json_encoder(const Output& output);
std::unique_ptr<Encoder> make_parquet_encoder(const Output& output);
std::unique_ptr<Encoder> make_text_encoder(const Output& output);

/// The columns' names for formats that cannot repeat one: a second `id` becomes `id_1`.
duckdb::vector<std::string> distinct_names(const ResultColumns& columns);

}  // namespace aques::sql

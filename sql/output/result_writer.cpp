#include "sql/output/result_writer.hpp"

#include <format>

#include "sql/error.hpp"
#include "sql/output/encoder.hpp"
#include "sql/pages/page.hpp"
#include "sql/types.hpp"

namespace aques::sql {
namespace {

std::unique_ptr<Encoder> make_encoder(Format format, const Output& output) {
  switch (format) {
    case Format::table: return make_table_encoder(output);
    case Format::csv: return make_csv_encoder(output);
    case Format::spreadsheet: return make_spreadsheet_encoder(output);
    case Format::json: return make_json_encoder(output);
    case Format::parquet: return make_parquet_encoder(output);
    case Format::text: return make_text_encoder(output);
  }
  std::unreachable();
}

}  // namespace

struct ResultWriter::State {
  explicit State(const ResultColumns& columns) : caster(columns) {}

  Caster caster;
  PageReader pages;
  duckdb::DataChunk chunk;
  std::unique_ptr<Encoder> encoder;
  uint64_t rows = 0;
};

ResultWriter::ResultWriter(Format format, const ResultColumns& columns, ByteSink sink)
    : state_(std::make_unique<State>(columns)) {
  const Output output{columns, parse_types(columns), state_->caster, std::move(sink)};
  state_->chunk.Initialize(duckdb::Allocator::DefaultAllocator(), output.types);
  state_->encoder = make_encoder(format, output);
}

ResultWriter::~ResultWriter() = default;

void ResultWriter::add(std::string_view page) {
  state_->pages.add(page);
  while (state_->pages.read(state_->chunk)) {
    state_->rows += state_->chunk.size();
    state_->encoder->write(state_->chunk);
  }
}

void ResultWriter::finish(uint64_t rows) {
  if (rows != state_->rows || state_->pages.has_unread()) {
    throw Error(std::format("the result is incomplete: {} of its {} rows arrived", state_->rows, rows));
  }
  state_->encoder->finish();
}

uint64_t ResultWriter::rows() const { return state_->rows; }

}  // namespace aques::sql

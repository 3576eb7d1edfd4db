// Columns take their widths from the first rows, and only ever widen after that.
#include "sql/output/encoder.hpp"
#include "sql/output/text_table.hpp"

namespace aques::sql {
namespace {

/// Rows are held back, to measure them, until there are this many or they take this much.
constexpr size_t measured_rows = 2000;
constexpr size_t measured_bytes = size_t{4} << 20;

TextTable heading(const Output& output) {
  std::vector<std::string> names;
  std::vector<bool> numeric;
  for (size_t i = 0; i < output.columns.size(); ++i) {
    names.push_back(output.columns[i].name);
    numeric.push_back(output.types[i].IsNumeric());
  }
  return TextTable(names, numeric);
}

class TableEncoder : public Encoder {
 public:
  explicit TableEncoder(Output output) : output_(std::move(output)), table_(heading(output_)) {}

  void write(duckdb::DataChunk& chunk) override {
    const auto columns = output_.caster.text(chunk);
    std::vector<std::string> cells(columns.size());
    for (size_t row = 0; row < chunk.size(); ++row) {
      for (size_t i = 0; i < columns.size(); ++i) {
        cells[i] = columns[i].is_null(row) ? "NULL" : columns[i][row];
        bytes_ += cells[i].size();
      }
      table_.add(cells);
    }
    rows_ += chunk.size();
    if (rows_ >= measured_rows || bytes_ >= measured_bytes) output_.sink(table_.take());
  }

  void finish() override {
    output_.sink(table_.take() + "(" + std::to_string(rows_) + (rows_ == 1 ? " row)\n" : " rows)\n"));
  }

 private:
  Output output_;
  TextTable table_;
  uint64_t rows_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> make_table_encoder(const Output& output) { return std::make_unique<TableEncoder>(output); }

}  // namespace aques::sql

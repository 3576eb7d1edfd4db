#include "sql/output/encoder.hpp"
#include "sql/output/printable.hpp"

namespace aques::sql {
namespace {

class TextEncoder : public Encoder {
 public:
  explicit TextEncoder(Output output) : output_(std::move(output)) {}

  void write(duckdb::DataChunk& chunk) override {
    const TextColumn values = output_.caster.text(chunk.data[0], chunk.size());
    for (size_t row = 0; row < chunk.size(); ++row) {
      const std::string text = values.is_null(row) ? "" : printable_lines(values[row]);
      output_.sink(text.ends_with('\n') ? text : text + '\n');
    }
  }

 private:
  Output output_;
};

}  // namespace

std::unique_ptr<Encoder> make_text_encoder(const Output& output) { return std::make_unique<TextEncoder>(output); }

}  // namespace aques::sql

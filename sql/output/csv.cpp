// RFC 4180, with line feeds. NULL is an empty field, so the empty string is quoted.
#include <algorithm>

#include "sql/output/encoder.hpp"

namespace aques::sql {
namespace {

void append_field(std::string& out, std::string_view text) {
  const auto is_special = [](char c) { return c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r'); };
  if (!text.empty() && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += '"';
  for (size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    out.append(text.substr(0, quote + 1)) += '"';
    text.remove_prefix(quote + 1);
  }
  out.append(text) += '"';
}

class CsvEncoder : public Encoder {
 public:
  // The header waits for the first rows, so that a query which fails at its source prints nothing.
  explicit CsvEncoder(Output output) : output_(std::move(output)) {
    for (const auto& column : output_.columns) {
      append_field(pending_, column.name);
      pending_ += ',';
    }
    pending_.back() = '\n';
  }

  void write(duckdb::DataChunk& chunk) override {
    const auto columns = output_.caster.text(chunk);
    for (size_t row = 0; row < chunk.size(); ++row) {
      for (const auto& column : columns) {
        if (!column.is_null(row)) append_field(pending_, column[row]);
        pending_ += ',';
      }
      pending_.back() = '\n';
    }
    flush();
  }

  void finish() override { flush(); }

 private:
  void flush() {
    output_.sink(pending_);
    pending_.clear();
  }

  Output output_;
  std::string pending_;
};

}  // namespace

std::unique_ptr<Encoder> make_csv_encoder(const Output& output) { return std::make_unique<CsvEncoder>(output); }

}  // namespace aques::sql

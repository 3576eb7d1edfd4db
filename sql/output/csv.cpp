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

/// Puts an apostrophe before whatever could start a formula. Where a spreadsheet expects another separator than the
/// comma, it also starts a cell after that separator or a line break, whatever the quotes.
void append_inert_field(std::string& out, std::string_view text) {
  std::string inert;
  bool starts_cell = true;
  for (const char c : text) {
    if (starts_cell && std::string_view("=+-@").contains(c)) inert += '\'';
    starts_cell = std::string_view(";\t\r\n").contains(c) || (starts_cell && (c == ' ' || c == '"' || c == '\0'));
    inert += c;
  }
  append_field(out, inert);
}

class CsvEncoder : public Encoder {
 public:
  // The header waits for the first rows, so that a query which fails at its source prints nothing.
  CsvEncoder(Output output, bool for_spreadsheet) : output_(std::move(output)) {
    const Append append_text = for_spreadsheet ? append_inert_field : append_field;
    for (const auto& type : output_.types) appends_.push_back(type.IsNumeric() ? append_field : append_text);
    if (for_spreadsheet) pending_ = "\xef\xbb\xbf";  // Without it, Excel does not read UTF-8.
    for (const auto& column : output_.columns) {
      append_text(pending_, column.name);
      pending_ += ',';
    }
    pending_.back() = '\n';
  }

  void write(duckdb::DataChunk& chunk) override {
    const auto columns = output_.caster.text(chunk);
    for (size_t row = 0; row < chunk.size(); ++row) {
      for (size_t i = 0; i < columns.size(); ++i) {
        if (!columns[i].is_null(row)) appends_[i](pending_, columns[i][row]);
        pending_ += ',';
      }
      pending_.back() = '\n';
    }
    flush();
  }

  void finish() override { flush(); }

 private:
  using Append = void (*)(std::string& out, std::string_view text);

  void flush() {
    output_.sink(pending_);
    pending_.clear();
  }

  Output output_;
  std::vector<Append> appends_;
  std::string pending_;
};

}  // namespace

std::unique_ptr<Encoder> make_csv_encoder(const Output& output) { return std::make_unique<CsvEncoder>(output, false); }

std::unique_ptr<Encoder> make_spreadsheet_encoder(const Output& output) {
  return std::make_unique<CsvEncoder>(output, true);
}

}  // namespace aques::sql

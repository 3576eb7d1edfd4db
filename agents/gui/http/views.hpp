#pragma once
// The forms in which the API sends rows.

#include <nlohmann/json.hpp>
#include <optional>

#include "agents/gui/gui.hpp"
#include "agents/gui/http/exchange.hpp"
#include "sql/output/cells.hpp"
#include "sql/output/result_writer.hpp"

namespace aques::http {

/// Gathers rows as arrays of strings, so that no client's numbers lose digits.
class RowsView : public agents::ResultView {
 public:
  /// Thrown from `add` when the rows so far are all that one answer holds.
  struct Full {};

  /// Values are cut to about `width` bytes, unless that is 0.
  explicit RowsView(size_t width = 0) : width_(width) {}

  void begin(const protocols::Header& header) override { cells_.emplace(header.columns); }
  void add(std::string_view page) override;
  void end(const protocols::Totals& /*totals*/) override {}
  void tick(const protocols::Progress& /*latest*/) override {}

  nlohmann::json rows = nlohmann::json::array();

 private:
  size_t width_;
  size_t bytes_ = 0;
  std::optional<sql::Cells> cells_;
};

/// Writes a file as the rows come.
class FileView : public agents::ResultView {
 public:
  FileView(sql::Format format, Sink sink) : format_(format), sink_(std::move(sink)) {}

  void begin(const protocols::Header& header) override { writer_.emplace(format_, header.columns, sink_); }
  void add(std::string_view page) override { writer_->add(page); }
  void end(const protocols::Totals& totals) override { writer_->finish(totals.rows); }
  void tick(const protocols::Progress& /*latest*/) override {}

 private:
  sql::Format format_;
  Sink sink_;
  std::optional<sql::ResultWriter> writer_;
};

}  // namespace aques::http

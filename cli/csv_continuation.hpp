#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "agents/gui/gui.hpp"
#include "cli/progress_line.hpp"
#include "sql/output/result_writer.hpp"

namespace aques::cli {

/// Completes a CSV file that a client left off writing at any byte. The file need not exist. It is not changed until
/// its header is seen to be the result's.
class CsvContinuation : public agents::ResultView {
 public:
  explicit CsvContinuation(std::filesystem::path file);

  /// How many whole rows the file had.
  uint64_t rows() const { return rows_; }

  void begin(const protocols::Header& header) override;
  void add(std::string_view page) override { writer_->add(page); }
  void end(const protocols::Totals& totals) override { writer_->finish(totals.rows); }
  void tick(const protocols::Progress& latest) override;

 private:
  void write(std::string_view bytes);

  std::filesystem::path path_;
  uint64_t rows_ = 0;
  uint64_t whole_bytes_ = 0;  // Up to the end of the last whole line.
  size_t bytes_to_skip_ = 0;
  std::ofstream file_;
  ProgressLine progress_;
  std::optional<sql::ResultWriter> writer_;
};

}  // namespace aques::cli

#pragma once

#include <optional>

#include "agents/gui/gui.hpp"
#include "cli/progress_line.hpp"
#include "sql/output/result_writer.hpp"
#include "sql/output/whole_file.hpp"

namespace aques::cli {

/// Whoever reads standard output has gone, as `head` does once it has enough.
struct ClosedPipe : std::exception {};

/// Writes all of `bytes`. Throws ClosedPipe, or sql::Error.
void write_whole(int descriptor, std::string_view bytes);

/// Writes a result to a file, or else to standard output, with progress on standard error.
class ResultPrinter : public agents::ResultView {
 public:
  ResultPrinter(sql::Format format, const std::filesystem::path& file);

  void begin(const protocols::Header& header) override;
  void add(std::string_view page) override;
  void end(const protocols::Totals& totals) override;
  void tick(const protocols::Progress& latest) override;

 private:
  void write(std::string_view bytes);

  sql::Format format_;
  std::string command_;
  std::optional<sql::WholeFile> file_;
  ProgressLine progress_;
  std::optional<sql::ResultWriter> writer_;
};

}  // namespace aques::cli

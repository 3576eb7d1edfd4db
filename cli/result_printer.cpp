#include "cli/result_printer.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sql/error.hpp"

namespace aques::cli {
namespace {

bool standard_output_is_file() {
  struct stat status{};
  return ::fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

void write_whole(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT};
      ::poll(&room, 1, -1);
    } else if (errno == EPIPE) {
      throw ClosedPipe();
    } else {
      throw sql::Error("cannot write the result: " + std::generic_category().message(errno));
    }
  }
}

ResultPrinter::ResultPrinter(sql::Format format, const std::filesystem::path& file) : format_(format) {
  if (!file.empty()) file_.emplace(file);
}

void ResultPrinter::begin(const protocols::Header& header) {
  command_ = header.command;
  if (!command_.empty()) return;
  const bool as_text = header.is_text && format_ != sql::Format::parquet;
  writer_.emplace(as_text ? sql::Format::text : format_, header.columns, [this](auto bytes) { write(bytes); });
}

void ResultPrinter::add(std::string_view page) { writer_->add(page); }

void ResultPrinter::end(const protocols::Totals& totals) {
  if (!command_.empty()) {  // It has no result, so a file named for one stays as it was.
    progress_.close();
    const bool counts = command_ == "INSERT" || totals.rows > 0;
    return write_whole(STDOUT_FILENO, command_ + (counts ? " " + std::to_string(totals.rows) : "") + "\n");
  }
  writer_->finish(totals.rows);
  if (file_) file_->commit();
}

void ResultPrinter::tick(const protocols::Progress& latest) { progress_.update(latest, writer_ ? writer_->rows() : 0); }

void ResultPrinter::write(std::string_view bytes) {
  if (file_) return file_->write(bytes);
  // Rows that go to the terminal, or to a pager there, would be mixed with the progress.
  if (!standard_output_is_file()) progress_.close();
  write_whole(STDOUT_FILENO, bytes);
}

}  // namespace aques::cli

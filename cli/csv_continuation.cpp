#include "cli/csv_continuation.hpp"

#include <algorithm>
#include <iterator>

#include "sql/error.hpp"

namespace aques::cli {

namespace fs = std::filesystem;

CsvContinuation::CsvContinuation(fs::path file) : path_(std::move(file)) {
  if (!fs::exists(path_)) return;
  std::ifstream input(path_, std::ios::binary);
  if (!fs::is_regular_file(path_) || !input) throw sql::Error("cannot read " + path_.string() + " as a file");
  uint64_t bytes = 0;
  bool is_quoted = false;
  for (std::istreambuf_iterator<char> at(input), end; at != end; ++at) {
    ++bytes;
    if (*at == '"') is_quoted = !is_quoted;
    if (*at != '\n' || is_quoted) continue;
    if (whole_bytes_ > 0) ++rows_;
    whole_bytes_ = bytes;
  }
}

void CsvContinuation::begin(const protocols::Header& header) {
  if (!header.command.empty()) throw sql::Error("the result of " + header.command + " has no rows to resume");
  std::string expected;
  sql::ResultWriter(sql::Format::csv, header.columns, [&](auto bytes) { expected += bytes; }).finish(0);
  std::string found(expected.size(), '\0');
  found.resize(std::ifstream(path_, std::ios::binary).read(found.data(), std::ssize(found)).gcount());
  if (!expected.starts_with(found)) {
    throw sql::Error(path_.string() + " does not start with this result's CSV header",
                     "only what --format csv wrote can be resumed");
  }
  file_.open(path_, std::ios::binary | std::ios::app);
  write("");
  fs::resize_file(path_, whole_bytes_);
  bytes_to_skip_ = whole_bytes_ == 0 ? 0 : expected.size();
  writer_.emplace(sql::Format::csv, header.columns, [this](auto bytes) { write(bytes); });
}

void CsvContinuation::tick(const protocols::Progress& latest) {
  progress_.update(latest, rows_ + (writer_ ? writer_->rows() : 0));
}

void CsvContinuation::write(std::string_view bytes) {
  const size_t skipped = std::min(bytes_to_skip_, bytes.size());
  bytes_to_skip_ -= skipped;
  if (file_ << bytes.substr(skipped) << std::flush) return;
  throw sql::Error("cannot write " + path_.string() + ": " + std::generic_category().message(errno));
}

}  // namespace aques::cli

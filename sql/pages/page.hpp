#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace duckdb {
class DataChunk;
}

namespace aques::sql {

/// The most that a page holds.
inline constexpr size_t page_bytes = size_t{256} << 10;
/// The most that one batch of rows, and so one row, may take.
inline constexpr size_t max_batch_bytes = size_t{1} << 31;

/// Takes each page of a result in turn. It may block, which slows the producer, and throw, which stops it.
using PageSink = std::function<void(std::string page)>;

/// Turns rows into pages. A result is a run of length-prefixed columnar batches, cut into pages at any byte, so
/// that a large value spans several.
class PageWriter {
 public:
  explicit PageWriter(PageSink sink) : sink_(std::move(sink)) {}

  /// Adds the rows of `chunk`, and sends the pages that they fill.
  void write(duckdb::DataChunk& chunk);
  /// Sends what is left.
  void flush();

  uint64_t rows() const { return rows_; }

 private:
  PageSink sink_;
  std::string pending_;
  uint64_t rows_ = 0;
};

/// Turns pages back into rows. It trusts nothing in them: they may come from a peer.
class PageReader {
 public:
  /// Adds the next page.
  void add(std::string_view page);
  /// Starts on `batches`, which are whole, without copying them.
  void reset(std::string batches) {
    bytes_ = std::make_shared<std::string>(std::move(batches));
    position_ = 0;
  }
  /// Fills `chunk`, which has the result's types, with the next batch. False if more pages are needed first.
  bool read(duckdb::DataChunk& chunk);
  /// Whether part of a batch is waiting for its rest.
  bool has_unread() const { return bytes_ && position_ < bytes_->size(); }

 private:
  std::shared_ptr<std::string> bytes_;  // Shared with the chunks whose strings point into it.
  size_t position_ = 0;
};

/// Sends `bytes`, which are batches, as pages.
void send_as_pages(std::string bytes, const PageSink& sink);

/// Some whole batches, which can be read apart from the others.
struct Batches {
  std::string bytes;
  uint64_t rows = 0;
};

/// Cuts a stream of pages anew, at the ends of its batches.
class BatchJoiner {
 public:
  /// The batches that `page` completes.
  Batches add(std::string_view page);
  bool has_unread() const { return !pending_.empty(); }

 private:
  std::string pending_;
};

}  // namespace aques::sql

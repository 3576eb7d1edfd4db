#pragma once

#include <duckdb/common/types/data_chunk.hpp>

#include <cstring>
#include <utility>

#include "sources/common/errors.hpp"
#include "sources/common/wide.hpp"
#include "sources/source.hpp"
#include "sql/types.hpp"

namespace aques::sources {

/// Gathers rows that arrive one at a time into pages.
class RowBuffer {
 public:
  RowBuffer(const sql::ResultColumns& columns, const sql::PageSink& sink) : writer_(sink) {
    chunk_.Initialize(duckdb::Allocator::DefaultAllocator(), sql::parse_types(columns));
  }

  duckdb::Vector& column(size_t position) { return chunk_.data[position]; }
  /// Where the next row's values go.
  duckdb::idx_t row() const { return row_; }

  /// Counts the row, which took `bytes` at the source.
  void end_row(size_t bytes) {
    batch_bytes_ += bytes;
    if (++row_ == STANDARD_VECTOR_SIZE || batch_bytes_ >= max_buffered_bytes) write();
  }

  ScanTotals finish() {
    write();
    writer_.flush();
    return {writer_.rows(), bytes_};
  }

 private:
  static constexpr size_t max_buffered_bytes = size_t{1} << 20;

  void write() {
    chunk_.SetCardinality(std::exchange(row_, 0));
    bytes_ += std::exchange(batch_bytes_, 0);
    writer_.write(chunk_);
    chunk_.Reset();
  }

  sql::PageWriter writer_;
  duckdb::DataChunk chunk_;
  duckdb::idx_t row_ = 0;
  size_t batch_bytes_ = 0;
  uint64_t bytes_ = 0;
};

/// Sets one value of a flat vector.
template <class T>
void store(duckdb::Vector& vector, duckdb::idx_t row, T value) {
  std::memcpy(vector.GetData() + row * sizeof value, &value, sizeof value);
}

/// Sets one value of a text or blob vector to a copy of `bytes`.
inline void store_bytes(duckdb::Vector& vector, duckdb::idx_t row, std::string_view bytes) {
  const duckdb::string_t value(bytes.data(), static_cast<uint32_t>(bytes.size()));
  store(vector, row, value.IsInlined() ? value : duckdb::StringVector::AddStringOrBlob(vector, value));
}

/// Sets one value of a vector whose type is an integer underneath, and holds `count`.
inline void store_count(duckdb::Vector& vector, duckdb::idx_t row, Wide count) {
  switch (duckdb::GetTypeIdSize(vector.GetType().InternalType())) {
    case sizeof(int8_t): return store(vector, row, static_cast<int8_t>(count));
    case sizeof(int16_t): return store(vector, row, static_cast<int16_t>(count));
    case sizeof(int32_t): return store(vector, row, static_cast<int32_t>(count));
    case sizeof(int64_t): return store(vector, row, static_cast<int64_t>(count));
    default: return store(vector, row, count);
  }
}

/// Sets one value of an enum vector.
inline void store_label(duckdb::Vector& vector, duckdb::idx_t row, std::string_view label) {
  const int64_t position =
      duckdb::EnumType::GetPos(vector.GetType(), {label.data(), static_cast<uint32_t>(label.size())});
  if (position < 0) throw Unreadable{std::string(label)};
  store_count(vector, row, position);
}

}  // namespace aques::sources

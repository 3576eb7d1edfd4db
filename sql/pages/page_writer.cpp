// A batch is: u32 bytes that follow, u32 rows, u32 columns, then each column. A column is: u8 physical type,
// u8 whether a validity bitmap follows, the bitmap, then
//   fixed width: the values        text, blob: u32 lengths, then the bytes
//   list: u32 lengths, then the elements as a column        struct, array: the children as columns
// Numbers are little-endian.
#include <duckdb/common/types/data_chunk.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include <cstring>
#include <utility>

#include "sql/error.hpp"
#include "sql/pages/page.hpp"

namespace aques::sql {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::PhysicalType;
using duckdb::Vector;

template <class T>
void put(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

char* grow(std::string& out, size_t bytes) {
  const size_t start = out.size();
  out.resize_and_overwrite(start + bytes, [&](char*, size_t) { return start + bytes; });
  return out.data() + start;
}

void put_strings(std::string& out, Vector& vector, idx_t count) {
  const auto* values = FlatVector::GetData<duckdb::string_t>(vector);
  const auto& validity = FlatVector::Validity(vector);
  size_t total = 0;
  char* lengths = grow(out, count * sizeof(uint32_t));
  for (idx_t row = 0; row < count; ++row) {
    const auto length = static_cast<uint32_t>(validity.RowIsValid(row) ? values[row].GetSize() : 0);
    std::memcpy(lengths + row * sizeof length, &length, sizeof length);
    total += length;
  }
  // Slack lets short strings be copied as one fixed-size move.
  constexpr size_t inline_bytes = duckdb::string_t::INLINE_LENGTH;
  char* next = grow(out, total + inline_bytes);
  for (idx_t row = 0; row < count; ++row) {
    if (!validity.RowIsValid(row)) continue;
    const auto& value = values[row];
    if (value.IsInlined()) {
      std::memcpy(next, value.GetPrefix(), inline_bytes);
    } else {
      std::memcpy(next, value.GetData(), value.GetSize());
    }
    next += value.GetSize();
  }
  out.resize(out.size() - inline_bytes);
}

void put_column(std::string& out, Vector& vector, idx_t count);

void put_lists(std::string& out, Vector& vector, idx_t count) {
  const auto* lists = FlatVector::GetData<duckdb::list_entry_t>(vector);
  std::vector<duckdb::sel_t> picked;
  for (idx_t row = 0; row < count; ++row) {
    const idx_t length = FlatVector::IsNull(vector, row) ? 0 : lists[row].length;
    put(out, static_cast<uint32_t>(length));
    for (idx_t i = 0; i < length; ++i) picked.push_back(static_cast<duckdb::sel_t>(lists[row].offset + i));
  }
  auto& child = duckdb::ListVector::GetEntry(vector);
  Vector elements(child.GetType(), std::max<idx_t>(picked.size(), 1));
  duckdb::VectorOperations::Copy(child, elements, duckdb::SelectionVector(picked.data()), picked.size(), 0, 0);
  put_column(out, elements, picked.size());
}

void put_column(std::string& out, Vector& vector, idx_t count) {
  vector.Flatten(count);
  const PhysicalType type = vector.GetType().InternalType();
  const auto& validity = FlatVector::Validity(vector);
  const bool has_nulls = !validity.CheckAllValid(count);
  put(out, type);
  put(out, static_cast<uint8_t>(has_nulls));
  if (has_nulls) out.append(reinterpret_cast<const char*>(validity.GetData()), (count + 7) / 8);

  switch (type) {
    case PhysicalType::VARCHAR: return put_strings(out, vector, count);
    case PhysicalType::LIST: return put_lists(out, vector, count);
    case PhysicalType::ARRAY:
      return put_column(out, duckdb::ArrayVector::GetEntry(vector),
                        count * duckdb::ArrayType::GetSize(vector.GetType()));
    case PhysicalType::STRUCT:
      for (auto& field : duckdb::StructVector::GetEntries(vector)) put_column(out, *field, count);
      return;
    default: break;
  }
  const size_t width = duckdb::GetTypeIdSize(type);
  char* values = grow(out, count * width);
  std::memcpy(values, FlatVector::GetData(vector), count * width);
  // What lies under a NULL is leftover memory, perhaps of a row that the reader may not see.
  for (idx_t row = 0; has_nulls && row < count; ++row) {
    if (!validity.RowIsValid(row)) std::memset(values + row * width, 0, width);
  }
}

}  // namespace

void PageWriter::write(duckdb::DataChunk& chunk) {
  if (chunk.size() == 0) return;
  const size_t start = pending_.size();
  put(pending_, uint32_t{0});
  put(pending_, static_cast<uint32_t>(chunk.size()));
  put(pending_, static_cast<uint32_t>(chunk.ColumnCount()));
  for (auto& column : chunk.data) put_column(pending_, column, chunk.size());

  const size_t bytes = pending_.size() - start - sizeof(uint32_t);
  if (bytes > max_batch_bytes) {
    if (chunk.size() == 1) throw Error("a row is larger than the limit of 2 GB");
    pending_.resize(start);
    const idx_t half = chunk.size() / 2;
    for (const auto& [offset, count] : {std::pair{idx_t{0}, half}, std::pair{half, chunk.size() - half}}) {
      duckdb::DataChunk part;
      part.InitializeEmpty(chunk.GetTypes());
      part.Reference(chunk);
      part.Slice(offset, count);
      write(part);
    }
    return;
  }
  const auto length = static_cast<uint32_t>(bytes);
  std::memcpy(pending_.data() + start, &length, sizeof length);
  rows_ += chunk.size();

  // A page goes as soon as another such batch would not fit, so that most pages hold whole batches.
  if (pending_.size() + bytes > page_bytes) flush();
}

void PageWriter::flush() {
  const size_t bytes = pending_.size();
  send_as_pages(std::exchange(pending_, {}), sink_);
  if (bytes > page_bytes / 2) pending_.reserve(std::min(bytes + bytes / 4, 4 * page_bytes));
}

void send_as_pages(std::string bytes, const PageSink& sink) {
  if (!bytes.empty() && bytes.size() <= page_bytes) return sink(std::move(bytes));
  for (size_t sent = 0; sent < bytes.size(); sent += page_bytes) sink(bytes.substr(sent, page_bytes));
}

}  // namespace aques::sql

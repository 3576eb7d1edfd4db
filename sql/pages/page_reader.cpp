// The layout is described in page_writer.cpp.
#include <duckdb/common/types/data_chunk.hpp>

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

void require(bool condition) {
  if (!condition) throw Error("a page of rows is malformed");
}

/// Keeps a page alive while a vector's strings point into it.
struct PageOwner : duckdb::VectorBuffer {
  explicit PageOwner(std::shared_ptr<std::string> bytes)
      : VectorBuffer(duckdb::VectorBufferType::OPAQUE_BUFFER), bytes(std::move(bytes)) {}
  std::shared_ptr<std::string> bytes;
};

template <class T>
T load(const char* bytes, idx_t index = 0) {
  T value;
  std::memcpy(&value, bytes + index * sizeof value, sizeof value);
  return value;
}

class BatchReader {
 public:
  BatchReader(std::string_view batch, const std::shared_ptr<std::string>& owner) : rest_(batch), owner_(owner) {}

  void read(duckdb::DataChunk& chunk) {
    const auto rows = next<uint32_t>();
    require(rows > 0 && rows <= chunk.GetCapacity() && next<uint32_t>() == chunk.ColumnCount());
    for (auto& column : chunk.data) read_column(column, rows);
    require(rest_.empty());
    chunk.SetCardinality(rows);
  }

 private:
  const char* take(size_t bytes) {
    require(bytes <= rest_.size());
    const char* start = rest_.data();
    rest_.remove_prefix(bytes);
    return start;
  }

  template <class T>
  T next() {
    return load<T>(take(sizeof(T)));
  }

  void read_column(Vector& vector, idx_t count) {
    const PhysicalType type = vector.GetType().InternalType();
    require(next<uint8_t>() == static_cast<uint8_t>(type));
    if (next<uint8_t>() != 0) {
      auto& validity = FlatVector::Validity(vector);
      validity.Initialize(std::max(count, validity.Capacity()));
      std::memcpy(validity.GetData(), take((count + 7) / 8), (count + 7) / 8);
    }
    switch (type) {
      case PhysicalType::VARCHAR: return read_strings(vector, count);
      case PhysicalType::LIST: return read_lists(vector, count);
      case PhysicalType::ARRAY:
        return read_column(duckdb::ArrayVector::GetEntry(vector), count * duckdb::ArrayType::GetSize(vector.GetType()));
      case PhysicalType::STRUCT:
        for (auto& field : duckdb::StructVector::GetEntries(vector)) read_column(*field, count);
        if (vector.GetType().id() == duckdb::LogicalTypeId::UNION) {
          require_below(*duckdb::StructVector::GetEntries(vector)[0], count,
                        duckdb::UnionType::GetMemberCount(vector.GetType()));
        }
        return;
      default: break;
    }
    const size_t bytes = count * duckdb::GetTypeIdSize(type);
    std::memcpy(FlatVector::GetData(vector), take(bytes), bytes);
    if (type == PhysicalType::BOOL) require_below(vector, count, 2);
    if (vector.GetType().id() == duckdb::LogicalTypeId::ENUM) {
      require_below(vector, count, duckdb::EnumType::GetSize(vector.GetType()));
    }
  }

  /// DuckDB uses such values as indexes, unchecked.
  static void require_below(Vector& vector, idx_t count, idx_t limit) {
    const size_t width = duckdb::GetTypeIdSize(vector.GetType().InternalType());
    for (idx_t row = 0; row < count; ++row) {
      uint32_t value = 0;
      std::memcpy(&value, FlatVector::GetData(vector) + row * width, width);
      require(value < limit || FlatVector::IsNull(vector, row));
    }
  }

  void read_strings(Vector& vector, idx_t count) {
    const char* lengths = take(count * sizeof(uint32_t));
    auto* values = FlatVector::GetData<duckdb::string_t>(vector);
    for (idx_t row = 0; row < count; ++row) {
      const auto length = load<uint32_t>(lengths, row);
      values[row] = duckdb::string_t(take(length), length);
    }
    duckdb::StringVector::AddBuffer(vector, duckdb::make_buffer<PageOwner>(owner_));
  }

  void read_lists(Vector& vector, idx_t count) {
    const char* lengths = take(count * sizeof(uint32_t));
    auto* lists = FlatVector::GetData<duckdb::list_entry_t>(vector);
    idx_t total = 0;
    for (idx_t row = 0; row < count; ++row) {
      lists[row] = {total, load<uint32_t>(lengths, row)};
      total += lists[row].length;
    }
    require(total <= rest_.size());  // Each element takes a byte at least, so this bounds the allocation.
    duckdb::ListVector::Reserve(vector, total);
    duckdb::ListVector::SetListSize(vector, total);
    read_column(duckdb::ListVector::GetEntry(vector), total);
  }

  std::string_view rest_;
  const std::shared_ptr<std::string>& owner_;
};

}  // namespace

void PageReader::add(std::string_view page) {
  if (bytes_ && bytes_.use_count() == 1) {
    bytes_->erase(0, position_);
  } else {
    auto fresh = std::make_shared<std::string>();
    const std::string_view unread = bytes_ ? std::string_view(*bytes_).substr(position_) : "";
    fresh->reserve(unread.size() + page.size());
    fresh->append(unread);
    bytes_ = std::move(fresh);
  }
  position_ = 0;
  bytes_->append(page);
}

Batches BatchJoiner::add(std::string_view page) {
  pending_.append(page);
  constexpr size_t head_bytes = 2 * sizeof(uint32_t);
  Batches whole;
  size_t end = 0;
  while (pending_.size() - end >= head_bytes) {
    const size_t length = sizeof(uint32_t) + load<uint32_t>(pending_.data() + end);
    require(length >= head_bytes && length <= max_batch_bytes + sizeof(uint32_t));
    if (pending_.size() - end < length) break;
    whole.rows += load<uint32_t>(pending_.data() + end, 1);
    end += length;
  }
  if (end == 0) return whole;
  whole.bytes = std::exchange(pending_, pending_.substr(end));
  whole.bytes.resize(end);
  return whole;
}

bool PageReader::read(duckdb::DataChunk& chunk) {
  chunk.Reset();
  if (!bytes_) return false;
  const std::string_view unread = std::string_view(*bytes_).substr(position_);
  if (unread.size() < sizeof(uint32_t)) return false;
  const auto length = load<uint32_t>(bytes_->data() + position_);
  require(length <= max_batch_bytes);
  if (unread.size() - sizeof length < length) return false;
  BatchReader(unread.substr(sizeof length, length), bytes_).read(chunk);
  position_ += sizeof length + length;
  return true;
}

}  // namespace aques::sql

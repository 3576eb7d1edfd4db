// The layout is described in page_writer.cpp.
#include "sql/pages/slice.hpp"

#include <duckdb/common/types/data_chunk.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include "sql/error.hpp"
#include "sql/types.hpp"

namespace aques::sql {
namespace {

void append_part(std::string& out, std::string_view batch, const ResultColumns& columns, uint64_t skip,
                 uint64_t count) {
  duckdb::DataChunk chunk;
  chunk.Initialize(duckdb::Allocator::DefaultAllocator(), parse_types(columns));
  PageReader reader;
  reader.add(batch);
  reader.read(chunk);
  chunk.Slice(skip, count);
  PageWriter writer([&](const std::string& page) { out += page; });
  writer.write(chunk);
  writer.flush();
}

}  // namespace

Batches slice(Batches batches, const ResultColumns& columns, uint64_t skip, uint64_t count) {
  if (skip == 0 && count >= batches.rows) return batches;
  Batches part;
  for (std::string_view rest = batches.bytes; !rest.empty() && part.rows < count;) {
    std::array<uint32_t, 2> head{};
    std::memcpy(head.data(), rest.data(), std::min(sizeof head, rest.size()));
    const size_t length = sizeof(uint32_t) + head[0];
    const uint64_t rows = head[1];
    if (length < sizeof head || length > rest.size()) throw Error("a page of rows is malformed");

    const uint64_t skipped = std::min(skip, rows);
    const uint64_t taken = std::min(rows - skipped, count - part.rows);
    if (taken == rows) {
      part.bytes += rest.substr(0, length);
    } else if (taken > 0) {
      append_part(part.bytes, rest.substr(0, length), columns, skipped, taken);
    }
    part.rows += taken;
    skip -= skipped;
    rest.remove_prefix(length);
  }
  return part;
}

}  // namespace aques::sql

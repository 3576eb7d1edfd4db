#include "sql/pages/compression.hpp"

#include <zstd.h>

#include "sql/error.hpp"
#include "sql/pages/page.hpp"

namespace aques::sql {
namespace {

constexpr int compression_level = 9;

std::string cut_to(std::string bytes, size_t size_or_error) {
  if (ZSTD_isError(size_or_error) != 0) {
    throw Error(std::string("a compressed page of rows is malformed: ") + ZSTD_getErrorName(size_or_error));
  }
  bytes.resize(size_or_error);
  return bytes;
}

}  // namespace

std::string compress_page(std::string_view page) {
  std::string out(ZSTD_compressBound(page.size()), '\0');
  const size_t size = ZSTD_compress(out.data(), out.size(), page.data(), page.size(), compression_level);
  return cut_to(std::move(out), size);
}

std::string expand_page(std::string_view compressed) {
  std::string out(page_bytes, '\0');
  const size_t size = ZSTD_decompress(out.data(), out.size(), compressed.data(), compressed.size());
  return cut_to(std::move(out), size);
}

}  // namespace aques::sql

#include "ncc/packer.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <string>

#include "kqml/failure.hpp"
#include "ncc/limits.hpp"

namespace aques {
namespace {

constexpr int quick_level = 1;
constexpr int thorough_level = 6;
constexpr std::size_t min_packed_bytes = 128;

}  // namespace

struct Packer::State {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> packing{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> unpacking{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  std::array<char, max_frame_bytes> packed;
  std::array<char, max_frame_bytes> unpacked;
};

Packer::Packer() : state_(std::make_unique<State>()) {}

Packer::~Packer() = default;

std::optional<std::string_view> Packer::pack(std::string_view bytes, bool thorough) {
  if (bytes.size() < min_packed_bytes) return std::nullopt;
  const std::size_t size =
      ZSTD_compressCCtx(state_->packing.get(), state_->packed.data(), std::min(bytes.size() - 1, max_frame_bytes),
                        bytes.data(), bytes.size(), thorough ? thorough_level : quick_level);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  return std::string_view(state_->packed.data(), size);
}

std::string_view Packer::unpack(std::string_view packed) {
  const std::size_t size = ZSTD_decompressDCtx(state_->unpacking.get(), state_->unpacked.data(), max_frame_bytes,
                                               packed.data(), packed.size());
  if (ZSTD_isError(size) != 0) throw Failure(std::string("a frame cannot be decompressed: ") + ZSTD_getErrorName(size));
  return {state_->unpacked.data(), size};
}

}  // namespace aques

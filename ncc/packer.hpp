#pragma once

#include <memory>
#include <optional>
#include <string_view>

namespace aques {

/// Compresses frames with zstd, each on its own. A result is valid until the next call of the same kind.
class Packer {
 public:
  Packer();
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  ~Packer();

  /// Returns nothing if the bytes do not shrink. `thorough` takes about five times as long.
  std::optional<std::string_view> pack(std::string_view bytes, bool thorough);
  /// Throws Failure if the bytes are damaged, or stand for more than a frame may hold.
  std::string_view unpack(std::string_view packed);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace aques

#pragma once

#include <memory>

namespace aques::sources {

template <auto release>
struct Releaser {
  void operator()(auto* pointer) const { release(pointer); }
};

/// Owns something of a C library, which `release` frees.
template <class T, auto release>
using Handle = std::unique_ptr<T, Releaser<release>>;

}  // namespace aques::sources

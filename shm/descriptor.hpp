#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "kqml/failure.hpp"

namespace aques {

/// Throws a Failure that says what could not be done, and the system's reason.
[[noreturn]] inline void throw_errno(const std::string& what) {
  throw Failure(what + ": " + std::generic_category().message(errno));
}

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes a system call's result. Throws, saying `what` failed, if that is an error.
  Descriptor(int result, const std::string& what) : number_(result) {
    if (result < 0) throw_errno(what);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

}  // namespace aques

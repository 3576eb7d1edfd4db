#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "shm/descriptor.hpp"

namespace aques::cli {

/// One result's way to the screen: directly if it fits there, or else through `$PAGER`.
class Pager {
 public:
  /// It never pages unless standard output is a terminal.
  explicit Pager(bool may_page);
  Pager(const Pager&) = delete;
  Pager& operator=(const Pager&) = delete;
  /// Shows what is left, and waits until the reader has done.
  ~Pager();

  /// Throws ClosedPipe once the reader has left the pager.
  void write(std::string_view text);
  bool has_started() const { return is_direct_ || process_ > 0; }

 private:
  bool fits() const;
  void start();

  bool is_direct_;
  std::string held_;
  Descriptor pipe_;
  pid_t process_ = 0;
};

}  // namespace aques::cli

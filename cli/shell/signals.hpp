#pragma once

#include "shm/descriptor.hpp"

namespace aques::cli {

/// The signals that a shell heeds, as events to read. Make it before any other thread, since threads inherit which
/// signals they ignore.
class ShellSignals {
 public:
  ShellSignals();

  /// Readable when one has come.
  int descriptor() const { return descriptor_.get(); }
  /// The next that has come, or 0.
  int take();
  /// Whether SIGTERM or SIGHUP has been taken.
  bool must_exit() const { return must_exit_; }

 private:
  Descriptor descriptor_;
  bool must_exit_ = false;
};

}  // namespace aques::cli

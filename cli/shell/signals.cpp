#include "cli/shell/signals.hpp"

#include <sys/signalfd.h>

#include <csignal>

namespace aques::cli {

ShellSignals::ShellSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGWINCH}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  descriptor_ = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "cannot watch for signals");
}

int ShellSignals::take() {
  signalfd_siginfo signal{};
  if (::read(descriptor(), &signal, sizeof signal) < 0) return 0;
  must_exit_ = must_exit_ || signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGHUP;
  return static_cast<int>(signal.ssi_signo);
}

}  // namespace aques::cli

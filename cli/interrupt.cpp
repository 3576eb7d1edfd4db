#include "cli/interrupt.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <semaphore>

#include "cli/errors.hpp"

namespace aques::cli {
namespace {

int take_over_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Under nohup, a hang-up must go on meaning nothing.
  struct sigaction hang_up{};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

}  // namespace

Interrupt::Interrupt(std::chrono::milliseconds grace)
    : signals_(take_over_signals()), leaving_(eventfd(0, EFD_CLOEXEC)), watcher_([this, grace] { watch(grace); }) {}

Interrupt::~Interrupt() {
  eventfd_write(leaving_, 1);
  watcher_.join();
  ::close(signals_);
  ::close(leaving_);
}

void Interrupt::wait() const {
  std::binary_semaphore stopped(0);
  const std::stop_callback on_stop(token(), [&] { stopped.release(); });
  stopped.acquire();
}

void Interrupt::watch(std::chrono::milliseconds grace) {
  const auto is_left_within = [&](int limit_ms) {
    std::array<pollfd, 2> events{{{leaving_, POLLIN}, {signals_, POLLIN}}};
    while (::poll(events.data(), events.size(), limit_ms) < 0 && errno == EINTR) {
    }
    return events[0].revents != 0;
  };
  if (is_left_within(-1)) return;
  signalfd_siginfo signal{};
  std::ignore = ::read(signals_, &signal, sizeof signal);
  stop_.request_stop();
  if (!is_left_within(static_cast<int>(grace.count()))) std::_Exit(status_failed);
}

}  // namespace aques::cli

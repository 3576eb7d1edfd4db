#include "shm/doorbell.hpp"

#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

namespace aques {

WakeEvent::WakeEvent() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an event") {}

void WakeEvent::signal() const { eventfd_write(event_.get(), 1); }

void WakeEvent::clear() const {
  eventfd_t count = 0;
  eventfd_read(event_.get(), &count);
}

// std::atomic::wait works only within one process, and has no deadline.
void Doorbell::wake() { syscall(SYS_futex, &asleep_, FUTEX_WAKE, 1, nullptr, nullptr, 0); }

void Doorbell::wait(TimePoint deadline) {
  const auto nanoseconds = std::chrono::nanoseconds(deadline.time_since_epoch()).count();
  const timespec until{.tv_sec = nanoseconds / std::nano::den, .tv_nsec = nanoseconds % std::nano::den};
  syscall(SYS_futex, &asleep_, FUTEX_WAIT_BITSET, 1, deadline == TimePoint::max() ? nullptr : &until, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

}  // namespace aques

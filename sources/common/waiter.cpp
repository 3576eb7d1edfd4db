#include "sources/common/waiter.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <system_error>

#include "sources/common/errors.hpp"

namespace aques::sources {

Waiter::Waiter() : alarm_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (alarm_ < 0) throw std::system_error(errno, std::generic_category(), "cannot open a connection");
}

Waiter::~Waiter() { close(alarm_); }

short Waiter::wait(int socket, short events, const Patience& patience) const {
  const std::stop_callback ring(patience.stop, [this] { eventfd_write(alarm_, 1); });
  while (true) {
    check(patience.stop);
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(patience.deadline - Patience::Clock::now()).count();
    if (left <= 0) return 0;
    std::array<pollfd, 2> watched{{{socket, events, 0}, {alarm_, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(std::min<int64_t>(left, INT_MAX)));
    if (eventfd_t rings = 0; watched[1].revents != 0) eventfd_read(alarm_, &rings);
    if (watched[0].revents != 0) return watched[0].revents;
  }
}

}  // namespace aques::sources

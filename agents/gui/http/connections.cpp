#include "agents/gui/http/connections.hpp"

#include <sys/socket.h>

#include <algorithm>

#include "agents/gui/http/limits.hpp"

namespace aques::http {
namespace {

constexpr std::chrono::seconds watch_interval{1};

auto now() { return std::chrono::steady_clock::now(); }

}  // namespace

Connections::Connections() : watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

bool Connections::enter(int socket) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return false;
  if (open_.size() == max_connections) {
    const auto oldest = std::ranges::min_element(open_, {}, [](const auto& each) { return each.second.deadline; });
    if (oldest->second.deadline == Time::max()) return false;
    cut_off(oldest);
  }
  open_[std::this_thread::get_id()] = {socket, now() + request_time};
  return true;
}

void Connections::leave() {
  const std::scoped_lock lock(mutex_);
  open_.erase(std::this_thread::get_id());
}

void Connections::set_waiting(bool is_waiting) {
  const std::scoped_lock lock(mutex_);
  const auto own = open_.find(std::this_thread::get_id());
  if (own != open_.end()) own->second.deadline = is_waiting ? now() + request_time : Time::max();
}

void Connections::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  while (!open_.empty()) cut_off(open_.begin());
}

void Connections::watch(const std::stop_token& stop) {
  std::condition_variable_any stopping;
  std::unique_lock lock(mutex_);
  while (!stopping.wait_for(lock, stop, watch_interval, [&] { return stop.stop_requested(); })) {
    for (auto each = open_.begin(); each != open_.end();) each = each->second.deadline < now() ? cut_off(each) : ++each;
  }
}

Connections::All::iterator Connections::cut_off(All::iterator connection) {
  ::shutdown(connection->second.socket, SHUT_RDWR);
  return open_.erase(connection);
}

}  // namespace aques::http

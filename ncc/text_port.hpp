#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

namespace aques {

class Federation;

/// KQML as text over TCP, as TRIPS and pykqml agents speak it. Its clients cannot authenticate, so it listens on
/// loopback only, and they reach only each other and what is exported to the text port. Drop it before its federation.
class TextPort {
 public:
  /// Starts listening; port zero picks a free one. Throws Failure if the port is in use. Clients cannot register
  /// under a running agent's name, nor under one that `reserved` claims for an agent that may come later.
  TextPort(Federation& federation, std::uint16_t port, std::function<bool(std::string_view name)> reserved = {});
  TextPort(const TextPort&) = delete;
  TextPort& operator=(const TextPort&) = delete;
  ~TextPort();

  std::uint16_t port() const;

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace aques

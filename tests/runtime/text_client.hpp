#pragma once

#include <doctest/doctest.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <string>

namespace aques::test {

/// A client of a text port on this machine, over plain TCP.
class TextClient {
 public:
  explicit TextClient(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval limit{.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(static_cast<uint16_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  TextClient(const TextClient&) = delete;
  TextClient& operator=(const TextClient&) = delete;
  ~TextClient() { close(socket_); }

  void write(const std::string& bytes) const { send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }
  void say(const std::string& message) const { write(message + "\n"); }
  bool has_news() const {
    char first = 0;
    return !input_.empty() || recv(socket_, &first, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
  }
  /// Closes the sending side only, as `nc` does at the end of its input.
  void finish() const { shutdown(socket_, SHUT_WR); }
  /// Whether the port closes the connection with nothing more to say.
  bool hears_end() {
    for (char c = ' '; c == ' ';) {
      if (const ssize_t count = recv(socket_, &c, 1, 0); count <= 0)
        return count == 0 && input_.find_first_not_of(' ') == std::string::npos;
    }
    return false;
  }

  /// The next line, which must come.
  std::string hear() {
    std::size_t end = input_.find('\n');
    while (end == std::string::npos) {
      std::array<char, 65536> buffer{};
      const ssize_t count = recv(socket_, buffer.data(), buffer.size(), 0);
      REQUIRE(count > 0);
      input_.append(buffer.data(), static_cast<std::size_t>(count));
      end = input_.find('\n', input_.size() - static_cast<std::size_t>(count));
    }
    const std::string line = input_.substr(0, end);
    input_.erase(0, end + 1);
    return line;
  }

  /// Waits until the facilitator has taken all that was said so far, and checks that nothing else has come.
  void sync() {
    say("(register :reply-with sync)");
    const std::string line = hear();
    INFO(line);
    REQUIRE(line.ends_with(":in-reply-to sync)"));
  }

 private:
  int socket_;
  std::string input_;
};

}  // namespace aques::test

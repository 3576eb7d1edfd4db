#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "agents/gui/wire/errors.hpp"
#include "agents/gui/wire/socket.hpp"
#include "sql/postgres_wire/bytes.hpp"

namespace aques::wire {

/// A message from the client. Its body lasts until the next is read.
struct Request {
  char type = 0;
  std::string_view body;
};

/// Bytes that go into a message as they are, where other text gets a zero byte at its end.
struct Raw {
  std::string_view bytes;
};

/// The messages on one connection.
class Channel {
 public:
  /// `patience` is how long the client may leave our output unread.
  Channel(Socket& socket, std::chrono::seconds patience) : socket_(socket), patience_(patience) {}

  Socket& socket() const { return socket_; }
  void set_patience(std::chrono::seconds patience) { patience_ = patience; }

  /// The next message, or nothing at the deadline. Those before the login have no type. Throws Fatal if it claims more
  /// than `most_bytes`.
  std::optional<Request> receive(Deadline deadline, size_t most_bytes, bool is_typed = true);
  bool has_unread() const { return consumed_ < input_.size(); }

  /// Adds a message to the output. An integer field is as wide as its type.
  template <class... Fields>
  void send(char type, const Fields&... fields) {
    const size_t start = (output_ += type).size();
    add(int32_t{0});
    (add(fields), ...);
    sql::pg::put_at(&output_[start], static_cast<int32_t>(output_.size() - start));
  }
  /// An error, or with the severity `WARNING` a notice. Its position counts characters, from 0.
  void report(std::string_view severity, const Refusal& refusal);

  /// Sends a last error, if the client takes it soon.
  void part(const Refusal& refusal, std::chrono::seconds patience);

  /// For whole messages that are made elsewhere.
  std::string& output() { return output_; }
  void flush();
  /// Flushes if much is waiting.
  void relieve();

 private:
  template <class Field>
  void add(const Field& field) {
    if constexpr (std::is_integral_v<Field>) {
      sql::pg::put<Field>(output_, field);
    } else if constexpr (std::is_same_v<Field, Raw>) {
      output_ += field.bytes;
    } else {
      const std::string_view text = field;
      (output_ += text.substr(0, text.find('\0'))) += '\0';
    }
  }

  Socket& socket_;
  std::chrono::seconds patience_;
  std::string input_;
  size_t consumed_ = 0;
  std::string output_;
};

/// Returns `text`. Throws Refusal unless it is UTF-8.
std::string_view checked_text(std::string_view text);

}  // namespace aques::wire

#include "agents/gui/wire/channel.hpp"

#include <unicode/utf8.h>

#include <array>
#include <format>
#include <utility>

#include "agents/gui/wire/limits.hpp"

namespace aques::wire {
namespace {

constexpr size_t read_bytes = size_t{16} << 10;

/// Gives back the memory that one large message took.
void shrink(std::string& buffer) {
  if (buffer.capacity() > 16 * flush_bytes && buffer.size() < flush_bytes) buffer.shrink_to_fit();
}

}  // namespace

std::optional<Request> Channel::receive(Deadline deadline, size_t most_bytes, bool is_typed) {
  const size_t type_bytes = is_typed ? 1 : 0;
  const size_t head_bytes = type_bytes + sizeof(uint32_t);
  for (;;) {
    if (const std::string_view unread = std::string_view(input_).substr(consumed_); unread.size() >= head_bytes) {
      const size_t length = type_bytes + sql::pg::Fields(unread.substr(type_bytes)).next<uint32_t>();
      if (length < head_bytes) throw Fatal(code::protocol_violation, "a message has an invalid length");
      if (length > most_bytes) {
        throw Fatal(code::past_limit, std::format("a message of {} bytes is past the limit of {}", length, most_bytes));
      }
      if (unread.size() >= length) {
        consumed_ += length;
        return Request{is_typed ? unread[0] : '\0', unread.substr(head_bytes, length - head_bytes)};
      }
    }
    if (consumed_ > 0) shrink(input_.erase(0, std::exchange(consumed_, 0)));
    std::array<char, read_bytes> bytes;
    const size_t count = socket_.read(bytes, deadline);
    if (count == 0) return std::nullopt;
    input_.append(bytes.data(), count);
  }
}

void Channel::report(std::string_view severity, const Refusal& refusal) {
  std::string more;
  if (!refusal.hint.empty()) (more += 'H').append(refusal.hint, 0, refusal.hint.find('\0')) += '\0';
  if (refusal.position) more += std::format("P{}{}", *refusal.position + 1, '\0');
  send(severity == "WARNING" ? 'N' : 'E', 'S', severity, 'V', severity, 'C', refusal.code, 'M', refusal.what(),
       Raw{more}, '\0');
}

void Channel::part(const Refusal& refusal, std::chrono::seconds patience) try {
  patience_ = patience;
  report("FATAL", refusal);
  flush();
  // Closing with input unread would reset the connection, and could take the error with it.
  socket_.finish_output();
  const Deadline deadline = std::chrono::steady_clock::now() + patience;
  for (std::array<char, read_bytes> ignored; std::chrono::steady_clock::now() < deadline;)
    socket_.read(ignored, deadline);
} catch (const Gone&) {
  return;
}

void Channel::flush() {
  socket_.write(output_, patience_);
  output_.clear();
  if (output_.capacity() > 64 * flush_bytes) output_.shrink_to_fit();
}

void Channel::relieve() {
  if (output_.size() >= flush_bytes) flush();
}

std::string_view checked_text(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto size = static_cast<int32_t>(text.size());
  UChar32 character = 0;
  for (int32_t at = 0; at < size && character >= 0;) U8_NEXT(bytes, at, size, character);  // NOLINT: ICU's macro.
  if (character < 0) throw Refusal(code::invalid_text, "invalid byte sequence for encoding \"UTF8\"");
  return text;
}

}  // namespace aques::wire

#include "agents/gui/wire/result.hpp"

#include <fcntl.h>

#include "agents/gui/wire/limits.hpp"

namespace aques::wire {
namespace {

std::optional<Message> receive_soon(const Conversation& conversation) {
  std::optional<Message> message = conversation.receive(watch_interval);
  if (message && (message->performative() == sorry || message->performative() == error)) throw message->failure();
  if (!message && conversation.ended()) throw Failure("the node stopped before the query ended");
  return message;
}

}  // namespace

Message await(const Conversation& conversation, const Watch& watch) {
  for (;; watch()) {
    if (std::optional<Message> message = receive_soon(conversation)) return std::move(*message);
  }
}

Result::Result(Conversation conversation, const sql::Engine& engine, Watch watch)
    : conversation_(std::move(conversation)), engine_(engine), watch_(std::move(watch)) {
  Message message = await(conversation_, watch_);
  while (message.performative() != reply) message = await(conversation_, watch_);
  header_ = message.content<protocols::Header>();
}

uint64_t Result::write(std::string& out, uint64_t most, const sql::pg::RowShape& shape) {
  if (!rows_) rows_.emplace(engine_, header_.columns, header_.is_text);
  do {
    if (const uint64_t count = rows_->write(out, most, shape)) return position_ += count, count;
  } while (add_page());
  if (!header_.is_text && position_ != total_) throw Failure("internal error: the result lost rows on its way");
  return 0;
}

uint64_t Result::finish() {
  while (!total_) note(await(conversation_, watch_));
  return *total_;
}

bool Result::add_page() {
  if (!spooled_pages_.empty()) {
    std::string page(spooled_pages_.front(), '\0');
    if (::pread(spool_.get(), page.data(), page.size(), static_cast<off_t>(spool_start_)) != std::ssize(page)) {
      throw_errno("cannot read a cursor's rows");
    }
    spool_start_ += page.size();
    spooled_pages_.pop_front();
    rows_->add(page);
    return true;
  }
  if (failure_) std::rethrow_exception(failure_);
  while (!total_) {
    if (const Message message = await(conversation_, watch_); note(message)) return rows_->add(message.bytes()), true;
  }
  return false;
}

bool Result::note(const Message& message) {
  if (message.performative() == eos) total_ = message.content<protocols::Totals>().rows;
  if (message.performative() != tell) return false;
  // Most results are one page, and then need no credit at all.
  if (++owed_credits_ == protocols::default_credits / 2) conversation_.send(credit, std::exchange(owed_credits_, 0));
  return true;
}

void Result::spool(const std::filesystem::path& folder) try {
  const std::optional<Message> message = receive_soon(conversation_);
  if (!message || !note(*message)) return;
  if (!spool_) {
    std::filesystem::create_directories(folder);
    std::string name = folder / "cursor-XXXXXX";
    spool_ = Descriptor(::mkostemp(name.data(), O_CLOEXEC), "cannot make a file for a cursor's rows");
    std::filesystem::remove(name);
  }
  for (std::string_view rest = message->bytes(); !rest.empty();) {
    const ssize_t written = ::write(spool_.get(), rest.data(), rest.size());
    if (written < 0) throw_errno("cannot store a cursor's rows");
    rest.remove_prefix(written);
  }
  spool_end_ += spooled_pages_.emplace_back(message->bytes().size());
} catch (const std::exception&) {
  failure_ = std::current_exception();
  conversation_.cancel();
}

}  // namespace aques::wire

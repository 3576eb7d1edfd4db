#pragma once

#include <functional>

#include "dialog/transition.hpp"
#include "kqml/message.hpp"

namespace aques {

/// All that a dialog manager needs from outside: it does no I/O, starts no thread and reads no clock.
class Host {
 public:
  virtual void send(const Heading& heading, const Content& content) = 0;
  /// Marks the latest answer in a conversation as its last. Returns false if that has already left.
  virtual bool mark_last(std::string_view receiver, ConversationId conversation) = 0;
  /// Says that an action and its dialog's change of state are complete, so what it sent may leave.
  virtual void acted() = 0;
  virtual std::size_t backlog_bytes(std::string_view receiver) const = 0;
  /// An address without its `@node`, if that is this node. Every address is compared in this form.
  virtual std::string_view shortest(std::string_view address) const = 0;
  /// Runs a task on another thread.
  virtual void run(std::move_only_function<void()> task) = 0;
  /// Whether a task may block, which it may not in a test fixture.
  virtual bool has_threads() const = 0;
  virtual Clock::time_point now() const = 0;
  /// Notes a failure that no initiator is left to hear of.
  virtual void report(std::string_view protocol, const Failure& failure) = 0;

 protected:
  ~Host() = default;
};

/// An initiator that is no agent.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void hear(Message message) = 0;
  virtual void close() = 0;
};

}  // namespace aques

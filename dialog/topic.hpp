#pragma once

#include <memory>
#include <vector>

#include "dialog/dialog.hpp"

namespace aques {

/// A subscriber that lets this much pile up unread is dropped, with `sorry`.
inline constexpr std::size_t max_subscriber_backlog_bytes = std::size_t{32} << 20;

/// A dialog's place among a topic's subscribers. Keep it in the dialog's data, so that it ends with the dialog.
using Subscription = std::shared_ptr<const Worker>;

/// Lets an agent send one message to many of its dialogs. Use it from one thread at a time.
class Topic {
 public:
  [[nodiscard]] Subscription subscribe(Dialog& dialog) {
    std::erase_if(subscribers_, [](const auto& subscriber) { return subscriber.expired(); });
    auto subscription = std::make_shared<const Worker>(dialog.self());
    subscribers_.push_back(subscription);
    return subscription;
  }

  /// Sends every subscribed dialog a message, which takes a `from_self` row.
  void publish(Performative performative, const Content& content = {}) const {
    for (const auto& subscriber : subscribers_) {
      if (const Subscription subscription = subscriber.lock()) subscription->post(performative, content);
    }
  }

 private:
  std::vector<std::weak_ptr<const Worker>> subscribers_;
};

/// An action that passes a published message on to the initiator, unless that has fallen too far behind.
inline void pass_to_subscriber(Dialog& dialog, const Message& message) {
  if (dialog.backlog_bytes(dialog.initiator()) > max_subscriber_backlog_bytes)
    throw Failure("the subscriber has fallen too far behind");
  dialog.send(message.performative(), message);
}

}  // namespace aques

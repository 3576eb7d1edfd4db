#pragma once

#include <array>
#include <chrono>
#include <span>

#include "kqml/performative.hpp"

namespace aques {

using Clock = std::chrono::steady_clock;

/// A dialog's state: `constexpr State parsing{"parsing"}`. With a time, as in `State{"parsing", 30s}`, a dialog
/// that takes no row for that long gets `timeout`.
class State {
 public:
  constexpr State() = default;
  constexpr explicit State(std::string_view name, Clock::duration timeout = {})
      : name_(name), hash_(hash_word(name)), timeout_(timeout) {}

  constexpr std::string_view name() const { return name_; }
  constexpr Clock::duration timeout() const { return timeout_; }
  constexpr bool operator==(const State& other) const { return hash_ == other.hash_; }

 private:
  std::string_view name_;
  std::uint64_t hash_ = 0;
  Clock::duration timeout_{};
};

/// Where every dialog begins and ends.
inline constexpr State start{"start"}, finish{"finish"};
/// As a row's state: every state but `start`, unless that state has a row of its own for the message.
inline constexpr State any_state{"*"};
/// As a row's new state: the one that the dialog is in.
inline constexpr State stay{"stay"};

/// Who a message comes from, as a dialog sees it.
enum class Origin : std::uint8_t {
  /// Whoever opened the dialog: another agent, the parent dialog, or a thread through a Conversation.
  initiator,
  /// An agent that the dialog asked, or a dialog that it spawned.
  child,
  /// The dialog's own workers and timers.
  self,
};

/// The message that a row waits for. A bare performative means "from the initiator", so that an initiator can never
/// pass for a child or a worker.
struct Trigger {
  constexpr Trigger(Performative performative, Origin origin = Origin::initiator)
      : performative(performative), origin(origin) {}
  constexpr bool operator==(const Trigger&) const = default;

  Performative performative;
  Origin origin;
};

/// A reply from an agent that the dialog asked, or from a dialog that it spawned.
constexpr Trigger from_child(Performative performative) { return {performative, Origin::child}; }
/// A message from one of the dialog's workers or timers.
constexpr Trigger from_self(Performative performative) { return {performative, Origin::self}; }

/// In a row: every performative that the state has no other row for, but `cancel`, `sorry`, `error` and `timeout`.
inline constexpr Performative anything{"*"};
/// Starts a dialog that the agent issues or spawns itself.
inline constexpr Trigger on_begin = from_self(Performative("begin"));
/// The state's time has run out.
inline constexpr Trigger timeout = from_self(Performative("timeout"));
/// A child that had answered has ended with no further message. A table need not have a row for this.
inline constexpr Trigger child_ended = from_child(Performative("ended"));

/// The states that a row may lead to. The first holds unless the action calls `Dialog::go`.
class Successors {
 public:
  template <std::same_as<State>... More>
  constexpr Successors(State first, More... more) : states_{first, more...}, count_(1 + sizeof...(more)) {}
  constexpr std::span<const State> states() const { return {states_.data(), count_}; }

 private:
  std::array<State, 4> states_;
  std::size_t count_;
};

/// Up to four new states, for the action to choose from: `either(stay, finish)`.
template <std::same_as<State>... More>
constexpr Successors either(State first, More... more) {
  return {first, more...};
}

/// A table's row without its action.
struct Transition {
  State state;
  Trigger trigger = anything;
  Successors successors = finish;
};

/// The row that a state has for a message, or null. The most specific row wins.
constexpr const Transition* find_row(std::span<const Transition> rows, const State& state, const Trigger& trigger) {
  const Transition* best = nullptr;
  int best_rank = 0;
  for (const Transition& row : rows) {
    if (row.trigger.origin != trigger.origin) continue;
    const bool same_state = row.state == state;
    if (!same_state && (row.state != any_state || state == start)) continue;
    const Performative& verb = trigger.performative;
    const bool same_verb = row.trigger.performative == verb;
    if (same_verb && same_state) return &row;
    if (!same_verb && (row.trigger.performative != anything || verb == cancel || verb == sorry || verb == error ||
                       trigger == timeout || trigger == on_begin || trigger == child_ended)) {
      continue;
    }
    const int rank = same_verb ? 3 : same_state ? 2 : 1;
    if (rank > best_rank) {
      best = &row;
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace aques

#pragma once

// Ready-made protocol tables.

#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>

#include "dialog/topic.hpp"
#include "kqml/text.hpp"

namespace aques {
namespace standard {

inline constexpr State standing_by{"standing-by"}, streaming{"streaming"}, subscribed{"subscribed"};

/// The answers to one question, drawn as they are needed.
struct Answers {
  std::move_only_function<std::optional<nlohmann::json>()> draw;
};

template <class Agent, auto Answer>
void find_answers(Agent& agent, const Message& question, Answers& answers) {
  // A lazy range may go on reading the question.
  struct Source {
    Source(Agent& agent, const Message& asked) : question(asked), range(std::invoke(Answer, agent, question)) {}
    Message question;
    std::invoke_result_t<decltype(Answer), Agent&, const Message&> range;
    std::optional<std::ranges::iterator_t<decltype(range)>> at;
  };
  answers.draw = [source = std::make_unique<Source>(agent, question)]() -> std::optional<nlohmann::json> {
    if (source->at) {
      ++*source->at;
    } else {
      source->at = std::ranges::begin(source->range);
    }
    if (*source->at == std::ranges::end(source->range)) return std::nullopt;
    return std::optional<nlohmann::json>(std::in_place, **source->at);
  };
}

/// Sends the next answer, or else `eos`. Returns whether there was one.
bool send_next(Dialog& dialog, Answers& answers);
/// Sends a run of answers, and goes on after the agent's other messages, as fast as the asker takes them.
void send_run(Dialog& dialog, const Message& message, Answers& answers);
/// Sends the first answer, or all as one list.
void send_first(Dialog& dialog, const Message& message, Answers& answers);
void send_list(Dialog& dialog, const Message& message, Answers& answers);

inline void send_one(Dialog& dialog, const Message&, Answers& answers) { send_next(dialog, answers); }
inline void send_eos(Dialog& dialog, const Message&) { dialog.send(eos); }

template <class Agent, auto Answer, auto Send>
void find_and(Agent& agent, Dialog& dialog, const Message& question, Answers& answers) {
  find_answers<Agent, Answer>(agent, question, answers);
  Send(dialog, question, answers);
}

template <class Agent, auto Answer>
void stand_by(Agent& agent, Dialog& dialog, const Message& message, Answers& answers) {
  find_answers<Agent, Answer>(agent, enclosed(message), answers);
  dialog.send(ready);
}

template <class Agent, auto Answer>
void answer_once(Agent& agent, Dialog& dialog, const Message& question, NoData&) {
  dialog.send(tell, std::invoke(Answer, agent, question));
}

template <class Agent, Topic Agent::* Member>
void join_topic(Agent& agent, Dialog& dialog, const Message&, Subscription& subscription) {
  subscription = (agent.*Member).subscribe(dialog);
  dialog.send(ready);
}

}  // namespace standard

/// Answers `ask-one` with what a member `T answer(const Message&)` returns.
template <class Agent, auto Answer>
consteval auto one_answer(std::string_view name) {
  return protocol<Agent>(name, {{start, ask_one, &standard::answer_once<Agent, Answer>, finish}});
}

/// Answers from the range, such as a vector or a `std::generator`, that a member returns for a question: `ask-one`
/// with the first, `ask-all` with a list, `stream-all` with a `tell` each and `eos`, and `standby` one per `next`.
template <class Agent, auto Answer>
consteval auto many_answers(std::string_view name) {
  using namespace standard;
  // clang-format off
  return protocol<Agent, Answers>(name, {
      {start,       ask_one,         &find_and<Agent, Answer, send_first>, finish},
      {start,       ask_all,         &find_and<Agent, Answer, send_list>,  finish},
      {start,       stream_all,      &find_and<Agent, Answer, send_run>,   either(streaming, finish)},
      {start,       standby,         &stand_by<Agent, Answer>,             standing_by},
      {standing_by, next,            &send_one,                            either(stay, finish)},
      {standing_by, rest,            &send_run,                            either(streaming, finish)},
      {streaming,   from_self(next), &send_run,                            either(stay, finish)},
      {any_state,   discard,         &send_eos,                            finish},
  });
  // clang-format on
}

/// Answers `subscribe` with `ready`, and then with all that the agent publishes on a Topic member. `eos` ends it.
template <class Agent, Topic Agent::* Member>
consteval auto publication(std::string_view name) {
  using namespace standard;
  // clang-format off
  return protocol<Agent, Subscription>(name, {
      {start,      subscribe,           &join_topic<Agent, Member>, subscribed},
      {subscribed, from_self(anything), &pass_to_subscriber,        stay},
      {subscribed, from_self(eos),      &send_eos,                  finish},
      {subscribed, discard,             &send_eos,                  finish},
  });
  // clang-format on
}

}  // namespace aques

#pragma once
// A client's query, as the facilitator leads it through the parser, the optimizer and the task manager.
// This is Table 1 of the AQuES paper, with credits, progress, a time limit and the failures that it leaves out.

#include "dialog/dialog.hpp"
#include "protocols/query_contents.hpp"

namespace aques::protocols {

inline constexpr std::string_view query_protocol = "query";
inline constexpr Performative progress{"progress"};
inline constexpr Performative time_is_up{"time-is-up"};

/// How many pages a `credit` allows: its content, or one if it has none.
unsigned credits_in(const Message& message);

namespace query_states {
inline constexpr State parsing{"parsing"}, optimizing{"optimizing"}, opening{"opening"}, streaming{"streaming"};
}

template <class Facilitator>
constexpr auto query_leading = [] {
  using namespace query_states;
  using F = Facilitator;
  // clang-format off
  return protocol<F, typename F::Query>(query_protocol, {
      // state     message                 action                    new state
      {start,      evaluate,               &F::start_evaluate,       parsing},
      {parsing,    from_child(tell),       &F::ask_optimizer,        optimizing},
      {parsing,    from_child(sorry),      &F::retry_or_fail,        either(finish, parsing)},
      {optimizing, from_child(tell),       &F::send_to_task_manager, opening},
      {optimizing, from_child(sorry),      &F::pass_on,              finish},
      {opening,    from_child(reply),      &F::open_stream,          streaming},
      {opening,    from_child(sorry),      &F::retry_or_fail,        either(finish, parsing)},
      {streaming,  from_child(tell),       &F::pass_on,              streaming},
      {streaming,  from_child(eos),        &F::pass_on,              finish},
      {streaming,  from_child(sorry),      &F::pass_on,              finish},
      {streaming,  credit,                 &F::pass_credit,          streaming},
      {any_state,  credit,                 &F::keep_credit,          stay},
      {any_state,  from_child(progress),   &F::pass_on,              stay},
      {any_state,  cancel,                 &F::cancel_query,         finish},
      {any_state,  from_self(time_is_up),  &F::time_out,             finish},
  });
  // clang-format on
}();

}  // namespace aques::protocols

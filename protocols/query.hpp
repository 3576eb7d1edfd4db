#pragma once
// A client's query, as the facilitator leads it through the parser, the optimizer and the task manager.
// This is Table 1 of the AQuES paper, with credits, progress, a time limit, writes, and the failures that it
// leaves out. Until its first row has gone to the client, a query that has lost a site can start again without it.

#include "dialog/dialog.hpp"
#include "protocols/query_contents.hpp"

namespace aques::protocols {

inline constexpr std::string_view query_protocol = "query";
inline constexpr Performative progress{"progress"};
inline constexpr Performative time_is_up{"time-is-up"};

/// How many pages a `credit` allows: its content, or one if it has none.
unsigned credits_in(const Message& message);

namespace query_states {
inline constexpr State parsing{"parsing"}, optimizing{"optimizing"}, opening{"opening"}, running{"running"},
    streaming{"streaming"};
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
      {parsing,    from_child(insert),     &F::plan_write,           optimizing},
      {parsing,    from_child(achieve),    &F::send_to_store,        opening},
      {parsing,    from_child(reply),      &F::pass_description,     finish},
      {optimizing, from_child(tell),       &F::send_to_task_manager, opening},
      {opening,    from_child(reply),      &F::open_stream,          running},
      {running,    from_child(tell),       &F::pass_on,              streaming},
      {running,    credit,                 &F::keep_and_pass_credit, running},
      {streaming,  from_child(tell),       &F::pass_on,              streaming},
      {streaming,  credit,                 &F::pass_credit,          streaming},
      {streaming,  from_child(sorry),      &F::fail_query,           finish},
      {any_state,  from_child(eos),        &F::end_query,            finish},
      {any_state,  from_child(sorry),      &F::retry_or_fail,        either(finish, parsing)},
      {any_state,  credit,                 &F::keep_credit,          stay},
      {any_state,  from_child(progress),   &F::pass_on,              stay},
      {any_state,  cancel,                 &F::cancel_query,         finish},
      {any_state,  from_self(time_is_up),  &F::time_out,             finish},
  });
  // clang-format on
}();

}  // namespace aques::protocols

#pragma once
// The facilitator has the task manager run a plan, and the task manager runs each fragment in a dialog of its own.

#include "protocols/optimize.hpp"
#include "protocols/query.hpp"

namespace aques::protocols {

inline constexpr std::string_view task_manager_agent = "task-manager";
/// `stream-all` with a Planned. It is answered as the query protocol answers a client.
inline constexpr std::string_view execute_protocol = "execute";

/// A fragment's rows have filled their buffer; and there is room in it again.
inline constexpr Performative full{"full"}, room{"room"};
inline constexpr Performative tick{"tick"};

namespace execute_states {
inline constexpr State queued{"queued"}, reserving{"reserving"}, gathering{"gathering"}, replanning{"replanning"},
    delivering{"delivering"}, writing{"writing"}, receiving{"receiving"};
}

template <class TaskManager>
constexpr auto execute_answering = [] {
  using namespace execute_states;
  using T = TaskManager;
  // clang-format off
  return protocol<T, typename T::Query>(execute_protocol, {
      // state     message            action              new state
      {start,      stream_all,        &T::admit,          either(queued, reserving, gathering, delivering)},
      {queued,     from_self(ready),  &T::reserve_first,  either(reserving, delivering)},
      {reserving,  from_child(ready), &T::reserve_next,   either(reserving, gathering, delivering)},
      {gathering,  from_child(eos),   &T::after_fragment, either(gathering, replanning, delivering)},
      {gathering,  from_child(full),  &T::after_full,     either(gathering, replanning, delivering)},
      {replanning, from_child(tell),  &T::adopt_steps,    either(gathering, replanning, delivering)},
      {any_state,  from_child(eos),   &T::note_end,       stay},
      {any_state,  from_child(full),  &T::note_full,      stay},
      {delivering, from_self(tell),   &T::pass_page,      delivering},
      {delivering, from_self(room),   &T::resume,         delivering},
      {delivering, from_self(eos),    &T::end_of_result,  either(finish, delivering)},
      {any_state,  credit,            &T::add_credit,     stay},
      {any_state,  from_self(tick),   &T::report,         stay},
  });
  // clang-format on
}();

template <class TaskManager>
constexpr auto fragment_running = [] {
  using namespace execute_states;
  using T = TaskManager;
  // clang-format off
  return protocol<T, typename T::Stream>("fragment", {
      // state    message               action             new state
      {start,     on_begin,             &T::write_sql,     either(writing, receiving)},
      {writing,   from_self(ready),     &T::send_fragment, receiving},
      {receiving, from_child(reply),    &T::check_header,  receiving},
      {receiving, from_child(tell),     &T::take_page,     receiving},
      {receiving, from_child(progress), no_action,         receiving},
      {receiving, from_child(eos),      &T::check_total,   finish},
      {receiving, from_child(sorry),    &T::blame_site,    finish},
      {any_state, room,                 &T::repay_credit,  stay},
  });
  // clang-format on
}();

}  // namespace aques::protocols

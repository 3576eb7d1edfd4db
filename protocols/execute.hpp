#pragma once
// The facilitator has the task manager run a plan, and the task manager runs each fragment in a dialog of its own.

#include "protocols/optimize.hpp"
#include "protocols/query.hpp"
#include "protocols/source.hpp"

namespace aques::protocols {

inline constexpr std::string_view task_manager_agent = "task-manager";
/// `stream-all` with a Planned. It is answered as the query protocol answers a client.
inline constexpr std::string_view execute_protocol = "execute";

/// A fragment's rows have filled their buffer; and there is room in it again.
inline constexpr Performative full{"full"}, room{"room"};
inline constexpr Performative tick{"tick"};

namespace execute_states {
inline constexpr State preparing{"preparing"}, reserving{"reserving"}, gathering{"gathering"}, replanning{"replanning"},
    delivering{"delivering"}, writing{"writing"}, receiving{"receiving"}, looking_up{"looking-up"}, holding{"holding"};
}

template <class TaskManager>
constexpr auto execute_answering = [] {
  using namespace execute_states;
  using T = TaskManager;
  // clang-format off
  return protocol<T, typename T::Query>(execute_protocol, {
      // state     message            action              new state
      {start,      stream_all,        &T::admit,          either(preparing, reserving, gathering, delivering)},
      {preparing,  from_self(ready),  &T::survey,         either(preparing, reserving, delivering)},
      {preparing,  from_child(tell),  &T::choose_plan,    either(reserving, gathering, delivering)},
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
      {any_state,  from_child(sorry), &T::note_failure,   either(stay, finish)},
      {any_state,  from_self(sorry),  &T::fail_query,     finish},
  });
  // clang-format on
}();

/// A peer reserves the tables that its query reads here, as a task manager does with a dap. The snapshot's name then
/// goes with each of its fragments.
template <class TaskManager>
constexpr auto hold_answering = [] {
  using namespace execute_states;
  using T = TaskManager;
  // clang-format off
  return protocol<T, typename T::Hold>(snapshot_protocol, {
      // state     message            action             new state
      {start,      standby,           &T::look_up_held,  looking_up},
      {looking_up, from_child(tell),  &T::check_held,    either(reserving, holding)},
      {reserving,  from_child(ready), &T::hold_next,     either(reserving, holding)},
      {reserving,  from_child(sorry), &T::miss_held,     either(reserving, holding, finish)},
      {holding,    cancel,            no_action,         finish},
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

#pragma once
// The facilitator has the optimizer plan a query; the task manager has the dynamic optimizer plan the rest of one.

#include "protocols/parse.hpp"

namespace aques::protocols {

inline constexpr std::string_view optimizer_agent = "optimizer";
inline constexpr std::string_view optimize_protocol = "optimize";
inline constexpr std::string_view dynamic_optimizer_agent = "dynamic-optimizer";
inline constexpr std::string_view replan_protocol = "replan";

/// `tell`, in answer to `ask-one` with a Bound.
struct Planned {
  Evaluate request;
  std::vector<sql::Plan> plans;  ///< For the task manager to choose from.
  sql::Write write;
  bool is_guarded = false;  ///< It reads hidden tables, of which its errors must say nothing.
};
AQUES_JSON(Planned);

/// `ask-one`. The `tell` has a sql::Step for each fragment.
struct Replan {
  sql::Schedule schedule;
  std::vector<sql::Observation> observed;
};
AQUES_JSON(Replan);

namespace optimize_states {
inline constexpr State recalling{"recalling"}, planning{"planning"};
}

template <class Optimizer>
constexpr auto optimize_answering = [] {
  using namespace optimize_states;
  // clang-format off
  return protocol<Optimizer, Bound>(optimize_protocol, {
      // state    message           action                   new state
      {start,     ask_one,          &Optimizer::ask_learner, recalling},
      {recalling, from_child(tell), &Optimizer::plan,        planning},
      {planning,  from_self(tell),  &Optimizer::reply_plan,  finish},
  });
  // clang-format on
}();

template <class Optimizer>
constexpr auto replan_answering = protocol<Optimizer>(replan_protocol, {{start, ask_one, &Optimizer::replan, finish}});

}  // namespace aques::protocols

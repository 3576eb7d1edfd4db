#pragma once
// The facilitator has the dap of the node's own tables change them. That dap has the task manager make the rows.

#include "protocols/execute.hpp"

namespace aques::protocols {

/// `achieve` with a Planned. Once it is committed, it is answered as a query with no columns.
inline constexpr std::string_view write_protocol = "write";

namespace store_states {
inline constexpr State collecting{"collecting"}, committing{"committing"}, announcing{"announcing"};
}

template <class Dap>
constexpr auto write_answering = [] {
  using namespace store_states;
  // clang-format off
  return protocol<Dap, typename Dap::Change>(write_protocol, {
      // state     message               action               new state
      {start,      achieve,              &Dap::begin_write,   either(collecting, committing)},
      {collecting, from_child(reply),    &Dap::ask_for_rows,  collecting},
      {collecting, from_child(tell),     &Dap::collect,       collecting},
      {collecting, from_child(progress), &Dap::pass_on,       collecting},
      {collecting, from_child(eos),      &Dap::commit,        committing},
      {committing, from_self(tell),      &Dap::tell_registry, announcing},
      {announcing, from_child(tell),     &Dap::confirm,       finish},
  });
  // clang-format on
}();

}  // namespace aques::protocols

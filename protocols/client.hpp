#pragma once
// A client's query, as the gui agent follows it. The client's thread is the initiator. The child is the facilitator,
// or a keeper from which the client fetches.

#include "dialog/protocol.hpp"

namespace aques::protocols {

inline constexpr State awaiting_header{"awaiting header"}, receiving{"receiving"};

/// Pages pass to the client, and its credits pass back, so a slow client slows the sources. The table needs no rows
/// for `sorry`, which reaches the client as it is, or for the client's `cancel`, which reaches the child.
template <class Gui>
constexpr auto client_querying = protocol<Gui, typename Gui::Asking>(
    "client", {
                  // clang-format off
    // state          message                            action             new state
    {start,           on_begin,                          &Gui::ask,         awaiting_header},
    {awaiting_header, from_child(reply),                 &Gui::deliver,     receiving},
    {any_state,       from_child(Performative("progress")), &Gui::deliver,  stay},
    {receiving,       from_child(tell),                  &Gui::deliver,     stay},
    {receiving,       credit,                            &Gui::pass_credit, stay},
    {receiving,       from_child(eos),                   &Gui::deliver,     finish},
                  // clang-format on
              });

}  // namespace aques::protocols

#pragma once
// The facilitator has the parser check a query against the catalog.

#include "dialog/dialog.hpp"
#include "protocols/failures.hpp"
#include "protocols/json.hpp"
#include "protocols/query_contents.hpp"

namespace aques::protocols {

inline constexpr std::string_view parser_agent = "parser";
inline constexpr std::string_view parse_protocol = "parse";

/// `ask-one`.
struct Parse {
  Evaluate request;
  bool afresh = false;  ///< What the registry remembers has proved to be out of date.
  Outages outages;
};
AQUES_JSON(Parse);

/// `tell`, or `insert` if the rows go into one of the node's own tables. The request goes along without its SQL, so
/// that the facilitator can pass the whole on unread. A write that needs no plan is an `achieve`, with a Planned.
struct Bound {
  Evaluate request;
  sql::BoundQuery query;
  std::vector<std::string> lenders;
};
AQUES_JSON(Bound);

namespace parse_states {
inline constexpr State parsing{"parsing"}, looking_up{"looking-up"}, binding{"binding"};
}

template <class Parser>
constexpr auto parse_answering = [] {
  using namespace parse_states;
  // clang-format off
  return protocol<Parser, typename Parser::Query>(parse_protocol, {
      // state     message           action                   new state
      {start,      ask_one,          &Parser::parse,          parsing},
      {parsing,    from_self(ready), &Parser::ask_registry,   looking_up},
      {looking_up, from_child(tell), &Parser::bind,           binding},
      {binding,    from_self(anything), &Parser::reply_bound, finish},
      {binding,    from_self(sorry), &Parser::retry_or_fail,  either(finish, looking_up)},
  });
  // clang-format on
}();

}  // namespace aques::protocols

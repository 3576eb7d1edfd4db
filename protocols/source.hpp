#pragma once
// What a dap does for the registry and the task manager. No outsider reaches it: a peer's fragments go to the
// facilitator as queries, to be checked like any other.

#include "dialog/dialog.hpp"
#include "protocols/json.hpp"

namespace aques::protocols {

/// The name of the dap of `source`.
inline std::string dap_agent(const std::string& source) { return "dap-" + source; }

/// `ask-all` is told the sql::TableNames. `ask-one` with one of them is told its sql::Table.
inline constexpr std::string_view describe_protocol = "describe";
inline constexpr std::string_view snapshot_protocol = "snapshot";
inline constexpr std::string_view scan_protocol = "scan";

/// `standby`: open a snapshot, and hold it until this dialog ends.
struct Reserve {
  std::vector<sql::TableVersion> tables;
  unsigned lanes = 1;  ///< How many scans at once would be of use.
  unsigned hops = 0;   ///< As in Evaluate.
};
AQUES_JSON(Reserve);

/// `ready`.
struct Reserved {
  std::string snapshot;
  unsigned lanes = 1;
};
AQUES_JSON(Reserved);

/// `stream-all`. It is answered by a `tell` for each page, against `credit`, and by `eos` with the Totals.
struct Scan {
  std::string snapshot;
  std::string sql;
  sql::ResultColumns columns;
  std::vector<sql::TableVersion> tables;
  unsigned credits = 0;
};
AQUES_JSON(Scan);

namespace source_states {
inline constexpr State reading{"reading"}, opening{"opening"}, holding{"holding"}, streaming{"streaming"};
}

template <class Dap>
constexpr auto describe_answering = [] {
  using namespace source_states;
  // clang-format off
  return protocol<Dap>(describe_protocol, {
      // state  message          action                new state
      {start,   ask_all,         &Dap::list_tables,    reading},
      {start,   ask_one,         &Dap::describe_table, reading},
      {reading, from_self(tell), &Dap::pass_on,        finish},
  });
  // clang-format on
}();

template <class Dap>
constexpr auto snapshot_answering = [] {
  using namespace source_states;
  // clang-format off
  return protocol<Dap, typename Dap::Hold>(snapshot_protocol, {
      // state  message           action               new state
      {start,   standby,          &Dap::open_snapshot, opening},
      {opening, from_self(ready), &Dap::hand_out,      holding},
      {holding, cancel,           no_action,           finish},
  });
  // clang-format on
}();

template <class Dap>
constexpr auto scan_answering = [] {
  using namespace source_states;
  // clang-format off
  return protocol<Dap, Job>(scan_protocol, {
      // state    message          action           new state
      {start,     stream_all,      &Dap::scan,      streaming},
      {streaming, from_self(tell), &Dap::pass_on,   streaming},
      {streaming, credit,          &Dap::grant,     streaming},
      {streaming, from_self(eos),  &Dap::pass_on,   finish},
  });
  // clang-format on
}();

}  // namespace aques::protocols

#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <typeinfo>

#include "dialog/table_check.hpp"
#include "dialog/transition.hpp"

namespace aques {

class Dialog;
class Message;

/// The data of a dialog that needs none.
struct NoData {};

/// The agent of a table whose actions are all static or free functions. Any agent can issue such a table.
struct NoAgent {};

/// A dialog's data, with its type erased.
using DialogData = std::unique_ptr<void, void (*)(void*)>;

/// Moves a value to the heap as a dialog's data.
template <class Data>
DialogData make_dialog_data(Data data) {
  return {new Data(std::move(data)), [](void* old) { delete static_cast<Data*>(old); }};
}

/// A protocol table with its types erased. It points into the table, which must be a `static constexpr` or global.
struct Protocol {
  std::string_view name;
  std::span<const Transition> rows;
  const std::type_info* agent_type;
  const void* actions;
  /// Runs a row's action, first making the dialog's data if it needs them.
  void (*act)(const void* actions, std::size_t row, void* agent, Dialog&, const Message&, DialogData&);
};

/// In a row, in place of an action: only change the state.
inline constexpr std::nullptr_t no_action = nullptr;

/// What a row runs: a member of the agent (which may be const or static) that takes `(Dialog&, const Message&)`, or
/// `(Dialog&, const Message&, Data&)` to get the dialog's data. A free function may take `Agent&` before these three.
template <class Agent, class Data>
class Action {
 public:
  constexpr Action(std::nullptr_t = nullptr) {}
  constexpr Action(void (Agent::*action)(Dialog&, const Message&)) : kind_(1), plain_{.member = action} {}
  constexpr Action(void (Agent::*action)(Dialog&, const Message&) const) : kind_(2), plain_{.constant = action} {}
  constexpr Action(void (*action)(Dialog&, const Message&)) : kind_(3), plain_{.free = action} {}
  constexpr Action(void (Agent::*action)(Dialog&, const Message&, Data&)) : kind_(4), full_{.member = action} {}
  constexpr Action(void (Agent::*action)(Dialog&, const Message&, Data&) const) : kind_(5), full_{.constant = action} {}
  constexpr Action(void (*action)(Dialog&, const Message&, Data&)) : kind_(6), full_{.free = action} {}
  constexpr Action(void (*action)(Agent&, Dialog&, const Message&, Data&)) : kind_(7), with_agent_(action) {}

  void operator()(Agent& agent, Dialog& dialog, const Message& message, DialogData& data) const {
    switch (kind_) {
      case 1: return (agent.*plain_.member)(dialog, message);
      case 2: return (agent.*plain_.constant)(dialog, message);
      case 3: return plain_.free(dialog, message);
      case 4: return (agent.*full_.member)(dialog, message, typed(data));
      case 5: return (agent.*full_.constant)(dialog, message, typed(data));
      case 6: return full_.free(dialog, message, typed(data));
      case 7: return with_agent_(agent, dialog, message, typed(data));
      default: return;
    }
  }

 private:
  template <class... Extra>
  union Pointer {
    void (Agent::*member)(Dialog&, const Message&, Extra...);
    void (Agent::*constant)(Dialog&, const Message&, Extra...) const;
    void (*free)(Dialog&, const Message&, Extra...);
  };

  static Data& typed(DialogData& data) {
    if constexpr (std::is_default_constructible_v<Data>) {
      if (!data) data = DialogData(new Data(), [](void* old) { delete static_cast<Data*>(old); });
    }
    if (!data) throw std::logic_error("the data of a served protocol need a default constructor");
    return *static_cast<Data*>(data.get());
  }

  int kind_ = 0;
  Pointer<> plain_{};
  Pointer<Data&> full_{};
  void (*with_agent_)(Agent&, Dialog&, const Message&, Data&) = nullptr;
};

/// In this state, on this message, run this action and go to this new state.
template <class Agent, class Data>
struct ProtocolRow {
  State state;
  Trigger trigger;
  Action<Agent, Data> action;
  Successors successors;
};

/// A protocol table. `protocol` makes one.
template <class Agent, class Data, std::size_t Rows>
struct ProtocolTable {
  std::string_view name;
  std::array<Transition, Rows> rows;
  std::array<Action<Agent, Data>, Rows> actions;

  constexpr operator Protocol() const& { return {name, rows, &typeid(Agent*), actions.data(), &act}; }
  operator Protocol() const&& = delete;

  static void act(const void* actions, std::size_t row, void* agent, Dialog& dialog, const Message& message,
                  DialogData& data) {
    static_cast<const Action<Agent, Data>*>(actions)[row](*static_cast<Agent*>(agent), dialog, message, data);
  }
};

/// Makes a protocol table, and checks it while compiling. Each dialog under it has its own `Data`.
///
///     template <class Parser>
///     constexpr auto parse_answering = protocol<Parser, typename Parser::Job>("parse", {
///         // state  message          action          new state
///         {start,   ask_one,         &Parser::parse, binding},
///         {binding, from_self(tell), &Parser::reply, finish},
///     });
///
/// Where the table has no row: `cancel` from the initiator ends the dialog; `sorry` or `error` from anyone, and
/// `timeout`, end it and go to the initiator as `sorry`; any other message gets `error`.
template <class Agent, class Data = NoData, std::size_t Rows>
consteval ProtocolTable<Agent, Data, Rows> protocol(std::string_view name,
                                                    const ProtocolRow<Agent, Data> (&rows)[Rows]) {
  ProtocolTable<Agent, Data, Rows> table{.name = name};
  for (std::size_t i = 0; i < Rows; ++i) {
    table.rows[i] = {rows[i].state, rows[i].trigger, rows[i].successors};
    table.actions[i] = rows[i].action;
  }
  table_check::check(table.rows);
  return table;
}

/// Lists the tables that an agent serves: `static constexpr auto protocols = serves(first, second)`. An opening
/// message gets the one that it names, or else the first with a row for it in `start`. A listed table with an
/// `on_begin` row is issued once, when the agent starts.
template <class... Tables>
constexpr std::array<Protocol, sizeof...(Tables)> serves(const Tables&... tables) {
  return {Protocol(tables)...};
}

/// The table as aligned text.
std::string to_text(const Protocol& protocol);
/// The table as a Mermaid state diagram.
std::string to_mermaid(const Protocol& protocol);

}  // namespace aques

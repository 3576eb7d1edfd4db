#pragma once
// Results that outlive their clients. The keeper of the client's node asks the query, and hands its stream over to the
// keeper that stores it, which is itself or a peer's. The client fetches from that one, as often as it likes.

#include "protocols/keep_contents.hpp"
#include "protocols/query.hpp"

namespace aques::protocols {

inline constexpr std::string_view keeper_name = "keeper";
inline constexpr std::string_view keep_protocol = "keep", store_protocol = "store", fetch_protocol = "fetch",
                                  results_protocol = "results", keeper_settings_protocol = "keeper-settings";

/// `name@peer`, or just `name` if `peer` is empty. That is how clients know a keeper, and also a result.
inline std::string located(std::string_view name, std::string_view peer) {
  return std::string(name) + (peer.empty() ? "" : "@") + std::string(peer);
}

/// The address of this node's keeper, or of `peer`'s. A peer sees only which node asks, so a node's results there are
/// its administrator's, and for anyone else this throws.
inline std::string keeper_for(const Principal& principal, std::string_view peer) {
  if (peer.empty() || principal == Principal::administrator()) return located(keeper_name, peer);
  throw Failure("only the node's administrator can have results kept at a peer");
}

/// Stops a result's query, and leaves the result to say so.
inline constexpr Performative halt{"halt"};
/// The storing keeper needs no more of a stream.
inline constexpr Performative stored{"stored"};
/// What a store dialog hears about its result: the row that a reader wants next, that a reader has gone, that it is
/// time to see whether the reader is idle, and that the result has been stopped or removed.
inline constexpr Performative wanted{"wanted"}, reader_left{"reader-left"}, idle_check{"idle-check"},
    unwanted{"unwanted"};

namespace keep_states {
inline constexpr State planning{"planning"}, handing_over{"handing over"};
inline constexpr State following{"following"}, draining{"draining"}, sealing{"sealing"};
inline constexpr State sending{"sending"};
inline constexpr State resting{"resting", std::chrono::seconds(1)};
}  // namespace keep_states

/// The client is told the result's id once the query is planned, so a wrong query fails at once and leaves nothing.
/// From then on the dialog outlives the client.
template <class Keeper>
constexpr auto keep_answering = [] {
  using namespace keep_states;
  using K = Keeper;
  // clang-format off
  return protocol<K, typename K::Handing>(keep_protocol, {
      // state       message               action               new state
      {start,        achieve,              &K::ask_facilitator, planning},
      {planning,     from_child(progress), &K::ask_to_store,    handing_over},
      {planning,     from_child(reply),    &K::ask_to_store,    handing_over},
      {handing_over, from_child(ready),    &K::tell_id,         stay},
      {handing_over, from_child(reply),    &K::hand_over,       stay},
      {handing_over, from_child(progress), &K::hand_over,       stay},
      {handing_over, from_child(tell),     &K::hand_over,       stay},
      {handing_over, from_child(eos),      &K::hand_over,       stay},
      {handing_over, from_child(credit),   &K::pass_credit,     stay},
      {handing_over, from_child(sorry),    &K::pass_failure,    either(stay, finish)},
      {handing_over, from_child(stored),   no_action,           finish},
      {handing_over, cancel,               no_action,           stay},
  });
  // clang-format on
}();

/// Every page goes to disk, since those on their way to a client that vanishes are lost. While `following`, credit is
/// given only as the reader advances; once it has left or is idle, the query is drained, which frees its sources.
template <class Keeper>
constexpr auto store_answering = [] {
  using namespace keep_states;
  using K = Keeper;
  // clang-format off
  return protocol<K, typename K::Storing>(store_protocol, {
      // state    message                 action                 new state
      {start,     insert,                 &K::open_result,       either(draining, following)},
      {any_state, reply,                  &K::note_header,       stay},
      {any_state, progress,               &K::note_progress,     stay},
      {following, tell,                   &K::store_and_pace,    stay},
      {following, from_self(wanted),      &K::follow_reader,     stay},
      {following, from_self(reader_left), &K::take_over,         draining},
      {following, from_self(idle_check),  &K::take_over_if_idle, either(stay, draining)},
      {draining,  tell,                   &K::store_and_credit,  stay},
      {following, eos,                    &K::seal,              sealing},
      {draining,  eos,                    &K::seal,              sealing},
      {sealing,   from_self(stored),      &K::end_storing,       finish},
      {sealing,   anything,               no_action,             stay},
      {sealing,   cancel,                 no_action,             stay},
      {sealing,   sorry,                  no_action,             stay},
      {any_state, sorry,                  &K::note_failure,      finish},
      {any_state, from_self(unwanted),    &K::end_storing,       finish},
      {any_state, cancel,                 &K::note_broken_link,  finish},
      {any_state, from_self(anything),    no_action,             stay},
  });
  // clang-format on
}();

/// Rows of a result, from any row on, as they are stored. The client hears what it would hear from the facilitator.
template <class Keeper>
constexpr auto fetch_answering = [] {
  using namespace keep_states;
  using K = Keeper;
  // clang-format off
  return protocol<K, typename K::Fetching>(fetch_protocol, {
      // state  message              action             new state
      {start,   stream_all,          &K::start_reading, sending},
      {sending, from_self(reply),    &K::deliver,       stay},
      {sending, from_self(progress), &K::deliver,       stay},
      {sending, from_self(tell),     &K::deliver,       stay},
      {sending, credit,              &K::add_credit,    stay},
      {sending, from_self(eos),      &K::deliver,       finish},
  });
  // clang-format on
}();

/// `ask-all` is answered with a `tell` for each of the asker's results, newest first, and `eos`. The others carry an
/// id.
template <class Keeper>
constexpr auto results_answering = [] {
  // clang-format off
  return protocol<Keeper>(results_protocol, {
      // state message  action             new state
      {start,  ask_all, &Keeper::list,     finish},
      {start,  ask_one, &Keeper::describe, finish},
      {start,  halt,    &Keeper::stop,     finish},
      {start,  discard, &Keeper::remove,   finish},
  });
  // clang-format on
}();

template <class Keeper>
constexpr auto keeper_configuring =
    protocol<Keeper>(keeper_settings_protocol, {{start, achieve, &Keeper::configure, finish}});

/// The keeper's own round, which ends results that have outlived their time.
template <class Keeper>
constexpr auto expiring = [] {
  using namespace keep_states;
  // clang-format off
  return protocol<Keeper>("expire", {
      // state  message   action           new state
      {start,   on_begin, &Keeper::expire, resting},
      {resting, timeout,  &Keeper::expire, stay},
      {resting, cancel,   no_action,       finish},
  });
  // clang-format on
}();

}  // namespace aques::protocols

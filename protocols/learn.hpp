#pragma once
// The task manager tells the learner how many rows there really were, and the optimizer asks.

#include "dialog/dialog.hpp"
#include "protocols/json.hpp"

namespace aques::protocols {

inline constexpr std::string_view learner_agent = "learner";
inline constexpr std::string_view learn_protocol = "learn";

/// `insert`: what was seen of a table, and of fragments that start from it. `ask-one` takes the names of tables,
/// and is told one sql::Experience.
struct Lesson {
  std::string table;
  sql::Experience seen;
};
AQUES_JSON(Lesson);

inline constexpr State unsaved{"unsaved", std::chrono::seconds(2)};

template <class Learner>
constexpr auto learn_answering = [] {
  // clang-format off
  return protocol<Learner>(learn_protocol, {
      // state  message  action            new state
      {start,   ask_one, &Learner::recall, finish},
      {start,   insert,  &Learner::record, either(finish, unsaved)},
      {unsaved, timeout, &Learner::save,   finish},
  });
  // clang-format on
}();

}  // namespace aques::protocols

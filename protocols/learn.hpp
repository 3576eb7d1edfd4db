#pragma once
// The task manager tells the learner how many rows there really were, and the optimizer asks. The task manager
// asks it how the nodes and links are doing, which it asks of the facilitator and of the peers' learners.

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

/// `ask-all`, with the names of peers, is told the sql::Conditions of those and of this node. A peer's learner asks
/// `ask-one`, and is told this node's sql::Condition.
inline constexpr std::string_view survey_protocol = "survey";

/// A peer that is slow to answer counts as it was before.
inline constexpr State surveying{"surveying", std::chrono::milliseconds(300)};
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

template <class Learner>
constexpr auto survey_answering = [] {
  // clang-format off
  return protocol<Learner, typename Learner::Survey>(survey_protocol, {
      // state    message            action                    new state
      {start,     ask_all,           &Learner::survey_peers,   surveying},
      {start,     ask_one,           &Learner::survey_self,    surveying},
      {surveying, from_child(tell),  &Learner::note_answer,    either(surveying, finish)},
      {surveying, from_child(sorry), &Learner::report_if_done, either(surveying, finish)},
      {surveying, timeout,           &Learner::report,         finish},
  });
  // clang-format on
}();

}  // namespace aques::protocols

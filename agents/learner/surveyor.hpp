#pragma once

#include "protocols/learn.hpp"

namespace aques::agents {

/// The part of the learner that knows how loaded the nodes are, and how fast the links. It asks only when it is asked.
class Surveyor {
 public:
  struct Survey {
    std::vector<std::string> nodes;  ///< Empty when a peer asks.
    Child links = Child::none;
    Child activity = Child::none;
    std::map<Child, std::string> peers;
  };

  void survey_peers(Dialog& dialog, const Message& message, Survey& survey);
  static void survey_self(Dialog& dialog, const Message& message, Survey& survey);
  void note_answer(Dialog& dialog, const Message& message, Survey& survey);
  void report_if_done(Dialog& dialog, const Message& message, Survey& survey) const;
  void report(Dialog& dialog, const Message& message, Survey& survey) const;

 protected:
  static void refuse_outsider(const Dialog& dialog);

 private:
  sql::Conditions conditions_;
  std::map<std::string, double> round_trip_seconds_;
  std::map<std::string, Clock::time_point> asked_;
};

}  // namespace aques::agents

#include "agents/learner/surveyor.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "facilitator/status.hpp"
#include "protocols/activity.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

/// A peer is asked again after so long.
constexpr std::chrono::seconds figure_span{1};

double load_average() {
  double load = 0;
  getloadavg(&load, 1);
  return load;
}

}  // namespace

void Surveyor::refuse_outsider(const Dialog& dialog) {
  if (dialog.from_outside()) throw Failure("the learner tells a peer only how this node is doing");
}

void Surveyor::survey_peers(Dialog& dialog, const Message& message, Survey& survey) {
  refuse_outsider(dialog);
  survey.nodes = message.content<std::vector<std::string>>();
  for (const std::string& node : survey.nodes) {
    if (node.empty() || asked_[node] + figure_span > dialog.now()) continue;
    asked_[node] = dialog.now();
    survey.peers[dialog.ask(std::string(learner_agent) + "@" + node, survey_protocol, ask_one)] = node;
  }
  survey_self(dialog, message, survey);
}

void Surveyor::survey_self(Dialog& dialog, const Message& /*message*/, Survey& survey) {
  dialog.act_for(Principal::administrator());  // Only figures are passed on.
  survey.links = dialog.ask(facilitator_name, links_protocol, ask_all);
  survey.activity = dialog.ask(facilitator_name, activity_protocol, ask_one);
}

void Surveyor::note_answer(Dialog& dialog, const Message& message, Survey& survey) {
  sql::Condition& own = conditions_[""];
  if (dialog.child() == survey.links) {
    own.bytes_per_second.clear();
    for (const auto& link : message.content<std::vector<LinkStatus>>()) {
      if (link.bytes_per_second_in > 0) own.bytes_per_second[link.node] = link.bytes_per_second_in;
      round_trip_seconds_[link.node] = link.round_trip_seconds;
    }
  } else if (dialog.child() == survey.activity) {
    const auto running = static_cast<double>(message.content<Activity>().running.size());
    own.cores = std::max(std::thread::hardware_concurrency(), 1U);
    own.load = load_average() + std::max(running - (dialog.from_outside() ? 0 : 1), 0.0);  // Not the query that asks.
  } else {
    auto told = message.content<sql::Condition>();
    std::erase_if(told.bytes_per_second, [](const auto& link) { return link.second <= 0; });
    conditions_[survey.peers.at(dialog.child())] = {std::max(told.cores, 1.0), std::max(told.load, 0.0),
                                                    told.bytes_per_second};
  }
  report_if_done(dialog, message, survey);
}

void Surveyor::report_if_done(Dialog& dialog, const Message& message, Survey& survey) const {
  if (dialog.open_children() > 0) return;
  report(dialog, message, survey);
  dialog.go(finish);
}

void Surveyor::report(Dialog& dialog, const Message& /*message*/, Survey& survey) const {
  sql::Conditions wanted;
  for (const auto& [node, condition] : conditions_) {
    if (!node.empty() && !std::ranges::contains(survey.nodes, node)) continue;
    wanted[node] = condition;
    if (round_trip_seconds_.contains(node)) wanted[node].round_trip_seconds = round_trip_seconds_.at(node);
  }
  if (survey.nodes.empty()) return dialog.send(tell, wanted[""]);
  dialog.send(tell, wanted);
}

}  // namespace aques::agents

#include "dialog/protocol.hpp"

#include <algorithm>
#include <format>
#include <vector>

namespace aques {
namespace {

std::string describe(const Trigger& trigger) {
  std::string name(trigger.performative == anything ? "anything" : trigger.performative.name());
  if (trigger == timeout || trigger == on_begin || trigger.origin == Origin::initiator) return name;
  return name + (trigger.origin == Origin::child ? " from child" : " from self");
}

std::string describe(const State& state) {
  if (state == any_state) return "any";
  if (state.timeout() == Clock::duration::zero()) return std::string(state.name());
  return std::format("{} ({} s)", state.name(), std::chrono::duration<double>(state.timeout()).count());
}

std::string mermaid_id(const State& state) {
  if (state == start || state == finish) return "[*]";
  std::string id(state == any_state ? "any" : state.name());
  std::ranges::replace_if(id, [](char c) { return c == '-' || c == ' '; }, '_');
  return id;
}

}  // namespace

std::string to_text(const Protocol& protocol) {
  std::vector<std::array<std::string, 3>> lines{{"state", "message", "new state"}};
  for (const Transition& row : protocol.rows) {
    std::string successors;
    for (const State& state : row.successors.states()) {
      successors += std::format("{}{}", successors.empty() ? "" : " or ", state.name());
    }
    lines.push_back({describe(row.state), describe(row.trigger), successors});
  }
  std::size_t states = 0;
  std::size_t messages = 0;
  for (const auto& line : lines) {
    states = std::max(states, line[0].size());
    messages = std::max(messages, line[1].size());
  }
  std::string text;
  for (const auto& line : lines)
    text += std::format("  {:{}}  {:{}}  {}\n", line[0], states, line[1], messages, line[2]);
  return text;
}

std::string to_mermaid(const Protocol& protocol) {
  std::string text = "stateDiagram-v2\n";
  for (const Transition& row : protocol.rows) {
    for (const State& state : row.successors.states()) {
      text += std::format("  {} --> {}: {}\n", mermaid_id(row.state), mermaid_id(state == stay ? row.state : state),
                          describe(row.trigger));
    }
  }
  return text;
}

}  // namespace aques

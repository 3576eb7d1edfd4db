#include "agents/task_manager/explain.hpp"

#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <set>

namespace aques::agents {
namespace {

using nlohmann::json;

double milliseconds(Clock::duration time) {
  return std::round(std::chrono::duration<double, std::micro>(time).count()) / 1000;
}

json describe_fragment(const Run& run, size_t number, bool has_run) {
  const sql::Plan& plan = run.plan;
  const Task& task = run.tasks[number];
  json fragment{{"id", number + 1},
                {"node", plan.fragments[number].node.empty() ? json() : json(plan.fragments[number].node)},
                {"sources", json::array()},
                {"sql", sql::outline(plan, number)},
                {"keys", json::array()},
                {"estimated_rows", std::llround(std::min(plan.schedule.steps[number].rows, 1e18))}};
  std::set<std::string> sources;
  for (const auto& table : plan.fragments[number].tables) sources.insert(table.name.source);
  fragment["sources"] = sources;
  for (const auto& use : plan.schedule.steps[number].keys) {
    const sql::KeyRoute& route = plan.schedule.routes[use.route];
    json keys{{"from", route.from + 1}};
    for (const auto& column : route.columns) keys["columns"].push_back(column.name);
    const size_t position = fragment["keys"].size();
    if (position < task.keys.size())
      keys["sent"] = task.keys[position] == sql::Restricted::left_out ? json() : json(task.keys[position]);
    fragment["keys"].push_back(std::move(keys));
  }
  if (has_run) {
    fragment.update({{"rows", task.rows->rows()},
                     {"bytes", task.bytes},
                     {"milliseconds", milliseconds(task.time)},
                     {"finished", task.state == sql::Observation::State::finished},
                     {"parts", task.parts},
                     {"starts", task.starts}});
  }
  return fragment;
}

json describe(const Run& run, const std::optional<Outcome>& outcome) {
  json plan{{"fragments", json::array()}, {"local", json::array()}, {"placements", run.placements}};
  for (size_t number = 0; number < run.tasks.size(); ++number)
    plan["fragments"].push_back(describe_fragment(run, number, outcome.has_value()));
  for (const auto& [depth, name, reason] : run.plan.local) {
    plan["local"].push_back(reason.empty() ? json{{"depth", depth}, {"fragment", std::stoul(name.substr(1))}}
                                           : json{{"depth", depth}, {"operator", name}, {"reason", reason}});
  }
  if (outcome)
    plan.update({{"rows", outcome->rows}, {"milliseconds", milliseconds(outcome->time)}, {"replans", run.replans}});
  return plan;
}

std::string listed(const json& names) {
  std::string text;
  for (const auto& name : names) text += (text.empty() ? "" : ", ") + name.get<std::string>();
  return text;
}

std::string fragment_text(const json& fragment) {
  std::string text = std::format("#{} at {}", fragment["id"].dump(), listed(fragment["sources"]));
  if (fragment["node"].is_string()) text += " on node " + fragment["node"].get<std::string>();
  text += std::format(": about {} rows\n", fragment["estimated_rows"].dump());
  for (const auto& keys : fragment["keys"]) {
    text += std::format("   keys for {} from #{}", listed(keys["columns"]), keys["from"].dump());
    if (keys.contains("sent")) text += keys["sent"].is_null() ? ": not sent" : ": " + keys["sent"].dump() + " sent";
    text += '\n';
  }
  if (fragment.contains("rows")) {
    text += std::format("   returned {} rows, {} bytes", fragment["rows"].dump(), fragment["bytes"].dump());
    text += fragment["finished"] == true ? std::format(", in {} ms", fragment["milliseconds"].dump())
                                         : ", and was not needed further";
    if (fragment["parts"] > 1) text += std::format(", in {} parts", fragment["parts"].dump());
    if (fragment["starts"] > 1) text += ", after starting again with keys";
    text += '\n';
  }
  return text + "   " + fragment["sql"].get<std::string>() + "\n\n";
}

std::string as_text(const json& plan) {
  std::string text;
  for (const auto& fragment : plan["fragments"]) text += fragment_text(fragment);
  text += "On this node:";
  for (const auto& step : plan["local"]) {
    text += "\n" + std::string(3 + 2 * step["depth"].get<size_t>(), ' ');
    text += step.contains("fragment")
                ? "rows of #" + step["fragment"].dump()
                : std::format("{} ({})", step["operator"].get<std::string>(), step["reason"].get<std::string>());
  }
  if (plan["placements"] > 1)
    text += std::format("\n\nChosen from {} placements, by the load of the nodes and the speed of the links",
                        plan["placements"].dump());
  if (plan.contains("rows")) {
    text += std::format("\n\n{} rows in {} ms", plan["rows"].dump(), plan["milliseconds"].dump());
    if (plan["replans"] > 0) text += "; the dynamic optimizer planned the rest again";
  }
  return text;
}

}  // namespace

std::string explain(const Run& run, const std::optional<Outcome>& outcome) {
  const json plan = describe(run, outcome);
  return run.plan.explain_as_json ? plan.dump(2) : as_text(plan);
}

std::string explain_as_json(const Run& run, const Outcome& outcome) { return describe(run, outcome).dump(); }

}  // namespace aques::agents

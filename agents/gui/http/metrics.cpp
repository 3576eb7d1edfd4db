#include "agents/gui/http/metrics.hpp"

#include <format>
#include <nlohmann/json.hpp>

#include "facilitator/status.hpp"
#include "protocols/activity.hpp"
#include "protocols/catalog.hpp"

namespace aques::http {
namespace {

using namespace protocols;

std::string escaped(std::string_view label) {
  std::string text;
  for (const char c : label) text += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return text;
}

class Metrics {
 public:
  void add(std::string_view name, std::string_view help, auto value) {
    introduce(name, help);
    text += std::format("aques_{} {}\n", name, value);
  }
  /// A line for each item, whose `key` is the value of `label`.
  void add_each(std::string_view name, std::string_view help, std::string_view label, const auto& items, auto key,
                auto figure) {
    introduce(name, help);
    for (const auto& item : items) {
      text += std::format("aques_{}{{{}=\"{}\"}} {}\n", name, label, escaped(item.*key), +std::invoke(figure, item));
    }
  }

  std::string text;

 private:
  void introduce(std::string_view name, std::string_view help) {
    text += std::format("# HELP aques_{0} {1}\n# TYPE aques_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  }
};

}  // namespace

Response report_metrics(const Caller& caller) {
  if (!caller.is_administrator()) {
    throw Refusal(Status::forbidden, "only the administrator reads the metrics",
                  "see `aques user add --administrator`");
  }
  const auto activity = caller.ask(facilitator_name, activity_protocol, ask_one).content<Activity>();
  const auto status = caller.ask(facilitator_name, status_protocol, ask_one).content<FederationStatus>();
  const auto links = caller.ask(facilitator_name, links_protocol, ask_all).content<std::vector<LinkStatus>>();
  const auto atlas = caller.ask(registry_agent, atlas_protocol, ask_one).content<Atlas>();

  Metrics metrics;
  metrics.add("queries_running", "Queries that run or wait for their turn.", activity.running.size());
  metrics.add("queries_answered_total", "Queries that gave a whole result.", activity.answered);
  metrics.add("queries_failed_total", "Queries that failed or were cancelled.", activity.failed);
  metrics.add("query_seconds_total", "Time that queries took.", activity.seconds);
  metrics.add("result_rows_total", "Rows in results.", activity.rows);
  metrics.add("source_bytes_total", "Bytes that sources sent.", activity.source_bytes);
  metrics.add("agents", "Agents in the federation.", status.agents.size());
  metrics.add("message_blocks", "Blocks of shared memory that hold a message.", status.blocks_in_use);
  metrics.add_each("source_up", "Whether the source answered when last asked.", "source", atlas.sources,
                   &Atlas::Source::name, [](const Atlas::Source& source) { return source.trouble.empty(); });
  const auto add_links = [&](std::string_view name, std::string_view help, auto figure) {
    metrics.add_each(name, help, "peer", links, &LinkStatus::node, figure);
  };
  add_links("link_up", "Whether the link is up.", &LinkStatus::up);
  add_links("link_sent_bytes_total", "Bytes sent over the link.", &LinkStatus::bytes_sent);
  add_links("link_received_bytes_total", "Bytes received over the link.", &LinkStatus::bytes_received);
  add_links("link_round_trip_seconds", "The link's round trip, or 0 if unknown.", &LinkStatus::round_trip_seconds);
  return {.media_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics.text};
}

}  // namespace aques::http

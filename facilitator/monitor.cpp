#include "facilitator/monitor.hpp"

#include <nlohmann/json.hpp>

#include "dialog/standard.hpp"
#include "kqml/json.hpp"
#include "router/router.hpp"

namespace aques {

/// A trace's dialog data. Dropping it ends the tracing.
struct Monitor::Tracer {
  Subscription subscription;
  std::shared_ptr<void> listed;
};

Monitor::Monitor(const Dictionary& dictionary, Router& router, const Segment& segment)
    : dictionary_(dictionary), router_(router), segment_(segment) {}

std::span<const Protocol> Monitor::protocols() {
  static constexpr State watching{"watching"};
  // clang-format off
  static constexpr auto status = protocol<Monitor>(status_protocol, {
      {start, ask_one, &Monitor::report_status, finish},
  });
  static constexpr auto links = protocol<Monitor, Subscription>(links_protocol, {
      {start,    ask_all,         &Monitor::report_links, finish},
      {start,    subscribe,       &Monitor::watch_links,  watching},
      {watching, from_self(tell), &pass_to_subscriber,    stay},
      {watching, cancel,          no_action,              finish},
  });
  static constexpr auto trace = protocol<Monitor, Tracer>(trace_protocol, {
      {start,    subscribe,       &Monitor::start_trace, watching},
      {watching, from_self(tell), &pass_to_subscriber,   stay},
      {watching, discard,         &standard::send_eos,   finish},
  });
  // clang-format on
  static constexpr auto all = serves(status, links, trace);
  return all;
}

void Monitor::report_status(Dialog& dialog, const Message&) {
  FederationStatus status{.blocks_in_use = segment_.in_use(router_.slots_used())};
  for (const DictionaryEntry* entry : dictionary_.entries()) status.agents.push_back(entry->status);
  status.links = links();
  dialog.send(tell, bytes(dump_leniently(status), json_language));
}

void Monitor::report_links(Dialog& dialog, const Message&) {
  dialog.send(tell, bytes(dump_leniently(links()), json_language));
}

void Monitor::watch_links(Dialog& dialog, const Message&, Subscription& subscription) {
  subscription = link_changes_.subscribe(dialog);
  for (const LinkStatus& link : links()) {
    if (link.up) dialog.send(tell, bytes(dump_leniently(link), json_language));
  }
}

LinkStatus Monitor::KnownLink::now() const {
  LinkStatus link = status;
  link.bytes_sent = figures->bytes_sent;
  link.bytes_received = figures->bytes_received;
  link.bytes_per_second = figures->bytes_per_second;
  link.bytes_per_second_in = figures->bytes_per_second_in;
  link.round_trip_seconds = figures->round_trip_seconds;
  return link;
}

std::vector<LinkStatus> Monitor::links() const {
  std::vector<LinkStatus> all;
  all.reserve(links_.size());
  for (const auto& [node, link] : links_) all.push_back(link.now());
  return all;
}

void Monitor::set_link(const LinkStatus& link, std::shared_ptr<const LinkFigures> figures) {
  KnownLink& known = links_[link.node];
  const bool was_up = std::exchange(known, {link, std::move(figures)}).status.up;
  if (was_up != link.up) link_changes_.publish(tell, bytes(dump_leniently(known.now()), json_language));
}

void Monitor::remove_link(const std::string& node) { links_.erase(node); }

void Monitor::start_trace(Dialog& dialog, const Message& message, Tracer& tracer) {
  tracer.subscription = trace_.subscribe(dialog);
  tracers_.push_back(message.conversation());
  tracer.listed = {nullptr, [this, conversation = message.conversation()](void*) {
                     std::erase(tracers_, conversation);
                     update_tracing();
                   }};
  update_tracing();
  dialog.send(ready);
}

void Monitor::add_observer(const Observer* observer) {
  observers_.push_back(observer);
  update_tracing();
}

void Monitor::remove_observer(const Observer* observer) {
  std::erase(observers_, observer);
  update_tracing();
}

void Monitor::update_tracing() { router_.set_tracing(!observers_.empty() || !tracers_.empty()); }

void Monitor::observe(const Message& message) {
  if (std::ranges::find(tracers_, message.conversation()) != tracers_.end()) return;
  if (message.performative() == child_ended.performative) return;
  const TraceEvent event = TraceEvent::of(message);
  for (const Observer* observer : observers_) (*observer)(event);
  if (!tracers_.empty()) trace_.publish(tell, bytes(dump_leniently(event), json_language));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AgentStatus, name, placement, process_id)

void to_json(nlohmann::json& json, const LinkStatus& link) {
  json = {{"node", link.node},
          {"address", link.address},
          {"up", link.up},
          {"reason", link.reason},
          {"bytes_sent", link.bytes_sent},
          {"bytes_received", link.bytes_received},
          {"bytes_per_second", link.bytes_per_second},
          {"bytes_per_second_in", link.bytes_per_second_in},
          {"round_trip_seconds", link.round_trip_seconds}};
}

void from_json(const nlohmann::json& json, LinkStatus& link) {
  link = {json.at("node"),
          json.at("address"),
          json.at("up"),
          json.at("reason"),
          json.at("bytes_sent"),
          json.at("bytes_received"),
          json.at("bytes_per_second"),
          json.at("bytes_per_second_in"),
          json.at("round_trip_seconds")};
}

void to_json(nlohmann::json& json, const FederationStatus& status) {
  json = {{"agents", status.agents}, {"links", status.links}, {"blocks_in_use", status.blocks_in_use}};
}

void from_json(const nlohmann::json& json, FederationStatus& status) {
  status = {json.at("agents"), json.at("links"), json.at("blocks_in_use")};
}

}  // namespace aques

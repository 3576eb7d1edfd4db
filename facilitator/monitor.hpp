#pragma once

#include <atomic>
#include <map>

#include "dialog/dialog.hpp"
#include "dialog/topic.hpp"
#include "facilitator/dictionary.hpp"
#include "facilitator/trace.hpp"

namespace aques {

class Router;
class Segment;

/// The figures of a LinkStatus, which the NCC keeps current from its own thread.
struct LinkFigures {
  std::atomic<std::uint64_t> bytes_sent;
  std::atomic<std::uint64_t> bytes_received;
  std::atomic<double> bytes_per_second;
  std::atomic<double> bytes_per_second_in;
  std::atomic<double> round_trip_seconds;
};

/// The part of the facilitator that tells what goes on: status, links and traces. It runs on the router's thread.
class Monitor {
 public:
  using Observer = std::function<void(const TraceEvent&)>;

  Monitor(const Dictionary& dictionary, Router& router, const Segment& segment);
  static std::span<const Protocol> protocols();

  /// Records a link's state, and tells subscribers if it came up or went down.
  void set_link(const LinkStatus& link, std::shared_ptr<const LinkFigures> figures);
  /// Publishes a `tell` with the LinkStatus at each change.
  Topic& link_changes() { return link_changes_; }
  void remove_link(const std::string& node);
  /// Every link, with its present figures.
  std::vector<LinkStatus> links() const;

  void add_observer(const Observer* observer);
  void remove_observer(const Observer* observer);
  void observe(const Message& message);

 private:
  struct Tracer;
  struct KnownLink {
    LinkStatus status;
    std::shared_ptr<const LinkFigures> figures;

    LinkStatus now() const;
  };

  void report_status(Dialog& dialog, const Message& message);
  void report_links(Dialog& dialog, const Message& message);
  void watch_links(Dialog& dialog, const Message& message, Subscription& subscription);
  void start_trace(Dialog& dialog, const Message& message, Tracer& tracer);
  void update_tracing();

  const Dictionary& dictionary_;
  Router& router_;
  const Segment& segment_;
  std::map<std::string, KnownLink> links_;
  Topic link_changes_;
  Topic trace_;
  std::vector<const Observer*> observers_;
  /// The traces' own conversations, which are not traced.
  std::vector<ConversationId> tracers_;
};

}  // namespace aques

#include "router/adapter.hpp"

#include <format>

#include "router/log.hpp"

namespace aques {
namespace {

constexpr std::size_t min_timed_batch = 8;
constexpr std::size_t max_actions_per_call = 128;
constexpr std::chrono::microseconds quick_action{2};

}  // namespace

Adapter::Adapter(std::string name, AgentId id, std::shared_ptr<Segment> segment, Placement placement,
                 Scheduler& scheduler)
    : scheduler_(scheduler),
      on_router_(placement == Placement::router_thread),
      endpoint_(std::move(segment), id),
      mailbox_(
          std::make_shared<Mailbox>([this] { on_router_ ? endpoint_.call_router() : endpoint_.doorbell().ring(); })),
      manager_(std::move(name), *this, mailbox_) {}

void Adapter::run() {
  name_thread(manager_.name());
  Spinner spinner;
  const auto has_work = [this] { return ready(); };
  while (!done_) {
    const bool worked = poll();
    if (done_ || ready() || (worked && (endpoint_.has_output() || spinner.spin(has_work)))) continue;
    endpoint_.doorbell().sleep_until(has_work, deadline());
  }
}

bool Adapter::poll(std::size_t limit) {
  if (done_) return false;
  // Taking messages first means that whatever was posted before they were sent is seen before them.
  const std::span<const BlockOffset> messages = endpoint_.take(limit);
  bool worked = mailbox_->run(manager_) || !messages.empty();
  answer_all(messages);
  // What the node delivered before it went is still good, and may complete a dialog.
  if (loss_ && !endpoint_.has_input()) manager_.isolate(*std::exchange(loss_, std::nullopt));
  worked = manager_.settle() || worked;
  worked = manager_.fire_timers() || worked;
  if (endpoint_.has_output() && endpoint_.retry()) {
    worked = true;
    if (!on_router_) endpoint_.call_router();
  }
  if (manager_.stopped()) finish_stopping();
  return worked;
}

// Calling the router costs more than a quick action, so an agent whose actions have been quick calls once for several.
void Adapter::answer_all(std::span<const BlockOffset> messages) {
  const bool timed = !on_router_ && messages.size() >= min_timed_batch;
  const Clock::time_point began = timed ? Clock::now() : Clock::time_point();
  actions_per_call_ = timed && quick_ ? max_actions_per_call : 1;
  for (const BlockOffset offset : messages) {
    endpoint_.consume(offset, [this](const Message& message) { manager_.answer(message); });
    if (!manager_.settled()) manager_.settle();
  }
  actions_per_call_ = 1;
  if (timed) quick_ = Clock::now() - began < quick_action * messages.size();
}

void Adapter::acted() {
  if (on_router_ || ++actions_since_call_ < actions_per_call_) return;
  actions_since_call_ = 0;
  if (endpoint_.publish()) endpoint_.call_router();
}

bool Adapter::ready() const {
  return !done_ && (endpoint_.has_input() || mailbox_->has_tasks() || !manager_.settled());
}

Clock::time_point Adapter::deadline() const {
  return done_ ? Clock::time_point::max() : std::min(manager_.next_timer(), endpoint_.retry_time());
}

void Adapter::send(const Heading& heading, const Content& content) {
  if (!isolated_) endpoint_.send(heading, content);
}

bool Adapter::mark_last(std::string_view receiver, ConversationId conversation) {
  return endpoint_.mark_last(receiver, conversation);
}

void Adapter::report(std::string_view protocol, const Failure& failure) {
  log_debug(std::format("{}: a dialog of the protocol \"{}\" failed: {}", manager_.name(), protocol, failure.what()));
}

void Adapter::plug_in(PlugIn plug_in, Exports exports) {
  mailbox_->post([plug_in = std::move(plug_in), exports](DialogManager& manager) mutable {
    manager.serve(std::move(plug_in.object), *plug_in.type, plug_in.protocols, exports);
  });
}

void Adapter::isolate(const std::string& reason) {
  mailbox_->post([this, reason](DialogManager&) {
    isolated_ = true;
    endpoint_.abandon();
    loss_ = reason;
  });
}

void Adapter::request_stop() {
  mailbox_->post([](DialogManager& manager) { manager.stop(); });
}

void Adapter::stop() {
  request_stop();
  stopped_.wait();
  manager_.release();
}

void Adapter::finish_stopping() {
  if (manager_.name() != facilitator_name) endpoint_.bequeath();
  if (endpoint_.lingers()) return;
  mailbox_->close();
  mailbox_->run(manager_);
  give_up(endpoint_, manager_.name());
  done_ = true;
  stopped_.count_down();
}

void give_up(Endpoint& endpoint, std::string_view agent) {
  if (endpoint.has_output()) log_warning(std::format("agent \"{}\" has stopped with messages that nobody took", agent));
  endpoint.abandon();
}

}  // namespace aques

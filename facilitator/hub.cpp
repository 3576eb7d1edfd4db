#include "facilitator/hub.hpp"

#include <format>

#include "facilitator/matchmaker.hpp"
#include "router/log.hpp"

namespace aques {

Hub::Hub(Scheduler& scheduler) : segment_(std::make_shared<Segment>()), router_(segment_, *this) {
  const Seat seat = reserve(facilitator_name, false);
  facilitator_id_ = seat.id;
  facilitator_ = std::make_shared<Adapter>(seat.name, seat.id, segment_, Placement::router_thread, scheduler);
  monitor_ = std::make_shared<Monitor>(dictionary_, router_, *segment_);
  matchmaker_ = std::make_shared<Matchmaker>(dictionary_, *monitor_);
  facilitator_->plug_in({matchmaker_, Matchmaker::protocols()}, {.peers = true, .text_port = true});
  facilitator_->plug_in({monitor_, Monitor::protocols()}, {});
  // Outsiders reach the facilitator, but only those of its protocols that are exported.
  attach({.id = seat.id, .name = seat.name, .hosted = facilitator_, .heir = true},
         {.status = {.placement = "router", .process_id = getpid()}, .exports = {.peers = true, .text_port = true}});
  if (scheduler.has_threads()) thread_ = std::jthread([this] { router_.run(); });
}

Hub::~Hub() {
  stop_hosted(*facilitator_);
  router_.post([](Router& router) { router.stop(); });
}

void Hub::stop_hosted(Adapter& agent) {
  if (!thread_.joinable()) {
    agent.request_stop();
    while (!agent.stopped()) router_.step();
  }
  agent.stop();
}

void Hub::hold_back(std::string agent, bool held) {
  router_.post([this, agent = std::move(agent), held](Router& router) {
    if (const DictionaryEntry* entry = dictionary_.find(agent)) router.hold_back(entry->id, held);
  });
}

void Hub::name_node(const std::string& name) {
  segment_->signals().node_name = hash_word(name);
  router_.post([this, name](Router&) { dictionary_.set_node_name(name); });
}

Seat Hub::reserve(std::string_view name, bool numbered) {
  const std::scoped_lock lock(mutex_);
  Seat seat{.name = std::string(name)};
  while (numbered && (seat.name == name || names_.contains(hash_word(seat.name)))) {
    seat.name = std::format("{}-{}", name, ++last_number_);
  }
  check_name(seat.name, "an agent");
  if (free_ids_.empty() && slots_reserved_ == max_agents) {
    throw Failure(std::format("the federation is full: it has {} agents", max_agents));
  }
  if (!names_.insert(hash_word(seat.name)).second) throw Failure(std::format("an agent named \"{}\" exists", name));
  if (free_ids_.empty()) free_ids_.push_back(AgentId(slots_reserved_++));
  const std::uint32_t next_life = std::to_underlying(free_ids_.back()) + max_agents;
  free_ids_.pop_back();
  seat.id = AgentId(next_life != 0 ? next_life : max_agents);
  segment_->reset(slot_of(seat.id));
  return seat;
}

void Hub::attach(Attachment attachment, DictionaryEntry entry) {
  entry.id = attachment.id;
  entry.status.name = attachment.name;
  router_.post([this, attachment = std::move(attachment), entry = std::move(entry)](Router& router) mutable {
    dictionary_.add(std::move(entry));
    router.attach(std::move(attachment));
  });
}

void Hub::detach(const Seat& seat, std::string_view what_happened) {
  const std::scoped_lock lock(mutex_);
  names_.erase(hash_word(seat.name));
  router_.post([this, seat, reason = std::format("agent \"{}\" {}", seat.name, what_happened)](Router& router) {
    const std::string address = dictionary_.find(seat.name)->gateway ? "@" : seat.name;
    for (const Acquaintance& other : router.detach(seat.id)) {
      Heading heading = notice_heading(gone_notice, facilitator_name, other.name);
      heading.receiver_id = other.id;
      send_as_facilitator(heading, bytes(Departure{address, seat.id, other.latest, reason}.dump(), kqml_language));
    }
    matchmaker_->forget(seat.name);
    dictionary_.remove(seat.name);
    const std::scoped_lock freeing(mutex_);
    free_ids_.push_back(seat.id);
  });
}

void Hub::reclaim(ProcessId process, std::function<void()> done) {
  router_.post([this, process, done = std::move(done)](Router& router) {
    segment_->reclaim(process, router.slots_used());
    done();
  });
}

void Hub::post(std::move_only_function<void(Dictionary&, Monitor&)> task) {
  router_.post([this, task = std::move(task)](Router&) mutable { task(dictionary_, *monitor_); });
}

void Hub::call(std::move_only_function<void(Dictionary&, Monitor&)> task) {
  const auto done = std::make_shared<std::latch>(1);
  post([&task, done](Dictionary& dictionary, Monitor& monitor) {
    task(dictionary, monitor);
    done->count_down();
  });
  if (!thread_.joinable()) router_.run_commands();
  done->wait();
}

AgentId Hub::resolve(const Message& message) {
  const DictionaryEntry* entry = dictionary_.find(message.receiver());
  if (entry == nullptr) return AgentId::none;
  const Envelope& envelope = message.envelope();
  const bool hidden = envelope.flags.outside && !entry->exports.admit(envelope.principal_kind);
  // A reply may reach an agent that is not exported: its dialog manager takes only those that it asked for.
  return hidden && (envelope.flags.opens || entry->gateway) ? AgentId::none : entry->id;
}

// Anything but an opening message was for an agent that has gone, and its sender has been told of that.
void Hub::undeliverable(const Message& message) {
  if (!message.envelope().flags.opens) return;
  const Failure failure = Failure::gone(std::format("there is no agent \"{}\"", message.receiver()));
  if (!awaits_answer(message)) return log_debug(std::format("{}: {}", message.sender(), failure.what()));
  Heading heading = bounce_heading(message);
  heading.flags.notice = true;
  send_as_facilitator(heading, failure);
}

// The notice of the sender's departure waits in the same lane, and so comes after all that it had sent.
void Hub::inherit(const Message& message) {
  if (facilitator_->stopped()) return;
  facilitator_->inherit(message);
  router_.schedule(slot_of(facilitator_id_));
}

void Hub::send_as_facilitator(const Heading& heading, const Content& content) {
  if (facilitator_->stopped()) return;
  facilitator_->send(heading, content);
  router_.schedule(slot_of(facilitator_id_));
}

}  // namespace aques

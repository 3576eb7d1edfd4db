#include "facilitator/federation.hpp"

#include <nlohmann/json.hpp>

#include "facilitator/matchmaker.hpp"
#include "facilitator/parts.hpp"

namespace aques {
namespace {

constexpr const char* node_lost = "the node has stopped";

Observation observe_here(Hub& hub, Monitor::Observer observer) {
  auto kept = std::make_shared<Monitor::Observer>(std::move(observer));
  hub.post([kept](Dictionary&, Monitor& monitor) { monitor.add_observer(kept.get()); });
  return {kept.get(), [&hub, kept](void*) {
            hub.call([&](Dictionary&, Monitor& monitor) { monitor.remove_observer(kept.get()); });
          }};
}

Observation observe_from_afar(Conversation trace, Monitor::Observer observer) {
  struct Reader {
    Conversation trace;
    std::jthread thread;
    ~Reader() { trace.cancel(); }
  };
  trace.answer();
  auto reader = std::make_shared<Reader>(std::move(trace));
  reader->thread = std::jthread([&trace = reader->trace, observer = std::move(observer)] {
    while (const std::optional<Message> message = trace.receive()) {
      if (message->performative() == tell) observer(TraceEvent::parse(*message));
    }
  });
  return reader;
}

}  // namespace

Federation::Parts::~Parts() {
  if (visit) visit->stop_watching();
  for (std::unique_lock lock(mutex); !members.empty(); lock.lock()) {
    Member last = std::move(members.back());
    members.pop_back();
    lock.unlock();
    stop(last);
  }
  // The facilitator's farewells reach joined processes before the door closes on them.
  if (hub) hub->stop_hosted(hub->facilitator());
  door.reset();
  hub.reset();
}

AgentHandle Federation::Parts::add(std::string_view name, PlugIn plug_in, AgentOptions options) {
  if (visit) options.placement = Placement::own_thread;
  if (!scheduler->has_threads()) options.placement = Placement::router_thread;
  const bool hosted = options.placement == Placement::router_thread;
  Member member{.seat = visit ? visit->enter(name, options) : hub->reserve(name, options.numbered)};
  const Seat& seat = member.seat;
  member.adapter = std::make_shared<Adapter>(seat.name, seat.id, visit ? visit->segment() : hub->segment(),
                                             options.placement, *scheduler);
  // The facilitator has checked the agent's exports before any message reaches it.
  member.adapter->plug_in(std::move(plug_in), {.peers = true, .text_port = true});
  if (hub) {
    hub->attach(
        {.id = seat.id, .name = seat.name, .hosted = hosted ? member.adapter : nullptr, .outside = options.text_client},
        {.status = {.placement = options.text_client ? text_placement
                                 : hosted            ? "router"
                                                     : "thread",
                    .process_id = getpid()},
         .exports = options.exports});
  }
  if (!hosted) member.thread = std::jthread([adapter = member.adapter.get()] { adapter->run(); });

  AgentHandle handle(seat.name, member.adapter->mailbox());
  const std::scoped_lock lock(mutex);
  if (lost) member.adapter->isolate(node_lost);
  members.push_back(std::move(member));
  return handle;
}

void Federation::Parts::stop(Member& member) {
  if (member.thread.joinable()) {
    member.adapter->stop();
    member.thread.join();
  } else {
    hub->stop_hosted(*member.adapter);
  }
  visit ? visit->leave(member.seat) : hub->detach(member.seat, "has stopped");
}

AgentHandle Federation::Parts::client() {
  const std::scoped_lock lock(client_mutex);
  if (client_handle.name().empty()) {
    client_handle =
        add("client", std::make_shared<NoAgent>(), {.placement = Placement::router_thread, .numbered = true});
  }
  return client_handle;
}

Federation::Federation() : parts_(std::make_unique<Parts>()) {
  parts_->hub = std::make_unique<Hub>(*parts_->scheduler);
}

Federation::Federation(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Federation::Federation(Federation&&) noexcept = default;
Federation& Federation::operator=(Federation&&) noexcept = default;
Federation::~Federation() = default;

Federation Federation::serve(const std::filesystem::path& folder) {
  Federation federation;
  federation.parts_->door = std::make_unique<Door>(federation.hub(), folder);
  return federation;
}

Federation Federation::join(const std::filesystem::path& folder, std::function<void()> on_lost) {
  auto parts = std::make_unique<Parts>();
  parts->visit = std::make_unique<Visit>(folder);
  parts->visit->watch([&parts = *parts, on_lost = std::move(on_lost)] {
    {
      const std::scoped_lock lock(parts.mutex);
      parts.lost = true;
      for (const Parts::Member& member : parts.members) member.adapter->isolate(node_lost);
    }
    if (on_lost) on_lost();
  });
  return Federation(std::move(parts));
}

bool Federation::is_served(const std::filesystem::path& folder) { return Visit::possible(folder); }

AgentHandle Federation::add(std::string_view name, PlugIn plug_in, const AgentOptions& options) {
  return parts_->add(name, std::move(plug_in), options);
}

void Federation::remove(std::string_view name) {
  std::unique_lock lock(parts_->mutex);
  const auto found = std::ranges::find_if(
      parts_->members, [&](const Parts::Member& member) { return same_word(member.seat.name, name); });
  if (found == parts_->members.end()) return;
  Parts::Member member = std::move(*found);
  parts_->members.erase(found);
  lock.unlock();
  parts_->stop(member);
}

AgentHandle Federation::install(PlugIn plug_in, Exports exports) {
  Adapter& facilitator = hub().facilitator();
  facilitator.plug_in(std::move(plug_in), exports);
  return {std::string(facilitator_name), facilitator.mailbox()};
}

Conversation Federation::ask(std::string_view agent, std::string_view protocol, Performative performative,
                             const Content& content, Principal principal) {
  return parts_->client().ask(agent, protocol, performative, content, std::move(principal));
}

FederationStatus Federation::status() {
  const Conversation conversation = ask(facilitator_name, status_protocol, ask_one);
  while (!parts_->scheduler->has_threads() && parts_->hub->router().step()) {
  }
  return conversation.answer().content<FederationStatus>();
}

Observation Federation::observe(std::function<void(const TraceEvent&)> observer) {
  if (parts_->hub) return observe_here(*parts_->hub, std::move(observer));
  return observe_from_afar(ask(facilitator_name, trace_protocol, subscribe), std::move(observer));
}

Hub& Federation::hub() {
  if (!parts_->hub) throw std::logic_error("only the node's own process can do this");
  return *parts_->hub;
}

std::span<const Protocol> facilitator_protocols() {
  static const std::vector<Protocol> all = [] {
    std::vector<Protocol> tables;
    for (const auto part : {Matchmaker::protocols(), Matchmaker::peer_protocols(), Monitor::protocols()}) {
      tables.insert(tables.end(), part.begin(), part.end());
    }
    return tables;
  }();
  return all;
}

}  // namespace aques

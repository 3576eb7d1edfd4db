#include "router/router.hpp"

#include <algorithm>
#include <bit>

namespace aques {

Router::Router(std::shared_ptr<Segment> segment, Directory& directory)
    : segment_(std::move(segment)), signals_(segment_->signals()), directory_(directory), commands_([this] {
        signals_.router.ring();
        // A process that was killed while it rang may have left the router asleep with its flag cleared.
        signals_.router.wake();
      }) {}

void Router::run() {
  name_thread("router");
  while (!stopping_) {
    const bool worked = pass();
    if (!stopping_ && !has_work() && !(worked && spinner_.spin([this] { return has_work(); }))) wait();
  }
}

bool Router::has_work() const {
  for (std::size_t word = 0; word * 64 < slots_used_; ++word) {
    if ((due_[word] | signals_.pending[word].load(std::memory_order_relaxed)) != 0) return true;
  }
  return commands_.has_tasks();
}

void Router::wait() {
  const Clock::time_point trim_time = segment_->needs_trim() ? Clock::now() + trim_delay : Clock::time_point::max();
  signals_.router.sleep_until([this] { return has_work(); }, std::min(earliest_, trim_time));
  if (trim_time != Clock::time_point::max() && Clock::now() >= trim_time) segment_->trim();
}

bool Router::pass() {
  bool worked = commands_.run(*this);
  if (earliest_ != Clock::time_point::max() && earliest_ <= Clock::now()) {
    earliest_ = Clock::time_point::max();
    for (std::size_t slot = 0; slot < slots_used_; ++slot) {
      if (ports_[slot] && ports_[slot]->hosted) schedule(slot);
    }
  }
  for (std::size_t word = 0; word * 64 < slots_used_; ++word) {
    std::uint64_t bits = std::exchange(due_[word], 0);
    if (signals_.pending[word].load(std::memory_order_relaxed) != 0) bits |= signals_.pending[word].exchange(0);
    for (; bits != 0; bits &= bits - 1) {
      serve(word * 64 + static_cast<std::size_t>(std::countr_zero(bits)));
      worked = true;
    }
  }
  flush();
  return worked;
}

void Router::serve(std::size_t slot) {
  Port* port = ports_[slot].get();
  if (port == nullptr) return;
  if (port->hosted) {
    Adapter& agent = *port->hosted;
    const bool worked = agent.poll();
    const Clock::time_point deadline = agent.deadline();
    if (agent.ready() || (worked && agent.has_output())) schedule(slot);
    earliest_ = std::min(earliest_, deadline);
  }
  // A message may be for an agent that was added just before it was sent, so count first and then run commands.
  const std::size_t count = port->element->to_router.read_available();
  const AgentId id = port->id;
  if (commands_.run(*this) && find(id) == nullptr) return;
  if (count > 0) drain(*port, count);
  if (!port->parked.empty()) mark_for_flush(*port);
  flush();
}

bool Router::step() {
  const bool commanded = commands_.run(*this);
  for (std::size_t slot = 0; slot < slots_used_; ++slot) {
    Port* port = ports_[slot].get();
    if (port == nullptr) continue;
    const bool worked = port->hosted && port->hosted->poll(1);
    if (commands_.has_tasks()) return true;
    const std::size_t count = port->element->to_router.read_available();
    drain(*port, count);
    if (!port->parked.empty()) mark_for_flush(*port);
    flush();
    if (worked || count > 0) return true;
  }
  return commanded;
}

Clock::time_point Router::deadline() const {
  Clock::time_point earliest = Clock::time_point::max();
  for (const auto& port : std::span(ports_).first(slots_used_)) {
    if (port && port->hosted) earliest = std::min(earliest, port->hosted->deadline());
  }
  return earliest;
}

void Router::drain(Port& port, std::size_t count) {
  std::array<BlockOffset, ring_capacity> batch;
  if (count == 1 && port.element->to_router.pop(batch[0])) return route(port, batch[0]);
  const std::span offsets(batch.data(), port.element->to_router.pop(batch.data(), std::min(count, batch.size())));
  for (const BlockOffset offset : offsets) {
    __builtin_prefetch(&segment_->block(offset));
    __builtin_prefetch(segment_->block(offset).rest.data());
  }
  for (const BlockOffset offset : offsets) route(port, offset);
}

void Router::route(Port& sender, BlockOffset offset) {
  Block& block = segment_->block(offset);
  Envelope& envelope = block.envelope;
  // Writing only what differs leaves the block's cache line shared.
  if (sender.process != ProcessId::node) segment_->hand_over(block, ProcessId::node);
  const bool inherited = envelope.flags.bequeathed && sender.heir;
  if (inherited) envelope.flags.bequeathed = false;
  if (envelope.sender_id != sender.id && !inherited) envelope.sender_id = sender.id;
  if (sender.outside && !envelope.flags.outside) envelope.flags.outside = true;
  if (tracing_ && !inherited) directory_.observe(segment_->view(block));

  const Flags flags = envelope.flags;
  const bool by_name = flags.opens || envelope.receiver_id == AgentId::none;
  Port* receiver = find(by_name ? directory_.resolve(segment_->view(block)) : envelope.receiver_id);
  if (receiver == nullptr) {
    directory_.undeliverable(segment_->view(block));
    return segment_->hand_over(block, ProcessId::none);
  }
  if (flags.opens && !flags.last && !inherited) {
    sender.latest_opened = std::max(sender.latest_opened, envelope.conversation);
    sender.acquaintances[slot_of(receiver->id)] = true;
    receiver->acquaintances[slot_of(sender.id)] = true;
  }
  if (flags.bequeathed) {
    directory_.inherit(segment_->view(block));
    return segment_->hand_over(block, ProcessId::none);
  }
  receiver->parked.push_back(offset);
  mark_for_flush(*receiver);
}

void Router::mark_for_flush(Port& port) {
  if (!std::exchange(port.to_flush, true)) to_flush_.push_back(&port);
}

void Router::flush() {
  for (Port* port : to_flush_) {
    port->to_flush = false;
    bool pushed = push_parked(*port);
    if (!port->parked.empty()) {
      // The agent may have emptied its ring just before it could see the flag.
      set_congested(*port, true);
      std::atomic_thread_fence(std::memory_order_seq_cst);
      pushed = push_parked(*port) || pushed;
    }
    if (port->parked.empty()) set_congested(*port, port->held_back);
    if (!pushed) continue;
    port->hosted ? schedule(slot_of(port->id)) : port->element->doorbell.ring(port->event.get());
  }
  to_flush_.clear();
}

bool Router::push_parked(Port& port) {
  Ring& ring = port.element->to_agent;
  const std::span waiting = std::span(port.parked).subspan(port.first_parked);
  const std::span batch = waiting.first(std::min(waiting.size(), ring.write_available()));
  if (port.process != ProcessId::node) {
    for (const BlockOffset offset : batch) segment_->hand_over(segment_->block(offset), port.process);
  }
  if (batch.size() == 1 && port.parked.size() == 1) {
    ring.push(batch[0]);
    port.parked.clear();
    return true;
  }
  port.first_parked += ring.push(batch.data(), batch.size());
  if (2 * port.first_parked >= port.parked.size()) {
    port.parked.erase(port.parked.begin(), port.parked.begin() + static_cast<std::ptrdiff_t>(port.first_parked));
    port.first_parked = 0;
  }
  return !batch.empty();
}

void Router::set_congested(Port& port, bool congested) {
  if (port.element->congested.load(std::memory_order_relaxed) == congested) return;
  port.element->congested = congested;
  const std::uint64_t mask = signals_.congested_mask;
  if (congested && ~mask != 0) {
    port.congestion = std::countr_one(mask);
    signals_.congested[static_cast<std::size_t>(port.congestion)] = hash_word(port.name);
    signals_.congested_mask = mask | std::uint64_t{1} << port.congestion;
  } else if (!congested && port.congestion >= 0) {
    signals_.congested_mask = mask & ~(std::uint64_t{1} << std::exchange(port.congestion, -1));
  }
}

void Router::hold_back(AgentId id, bool held) {
  Port& port = *find(id);
  port.held_back = held;
  set_congested(port, held || !port.parked.empty());
}

Router::Port* Router::find(AgentId id) const {
  Port* port = ports_[slot_of(id)].get();
  return port != nullptr && port->id == id ? port : nullptr;
}

void Router::attach(Attachment attachment) {
  const std::size_t slot = slot_of(attachment.id);
  ports_[slot] = std::make_unique<Port>(std::move(attachment), &segment_->element(slot));
  slots_used_ = std::max(slots_used_, slot + 1);
  schedule(slot);
}

std::vector<Acquaintance> Router::detach(AgentId id) {
  Port& port = *find(id);
  drain(port, ring_capacity);
  flush();
  const auto free_block = [this](BlockOffset offset) { segment_->hand_over(segment_->block(offset), ProcessId::none); };
  port.element->to_agent.consume_all(free_block);
  std::ranges::for_each(std::span(port.parked).subspan(port.first_parked), free_block);
  set_congested(port, false);

  std::vector<Acquaintance> acquaintances;
  for (std::size_t slot = 0; slot < slots_used_; ++slot) {
    if (!port.acquaintances[slot] || slot == slot_of(id)) continue;
    Port& other = *ports_[slot];
    other.acquaintances[slot_of(id)] = false;
    acquaintances.push_back({other.id, other.name, other.latest_opened});
  }
  ports_[slot_of(id)].reset();
  return acquaintances;
}

}  // namespace aques

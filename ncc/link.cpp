#include "ncc/link.hpp"

#include <format>

#include "kqml/binary.hpp"
#include "ncc/limits.hpp"
#include "router/log.hpp"

namespace aques {
namespace {

/// How long a closing socket may take to send its goodbye.
constexpr int goodbye_ms = 200;
/// What ZeroMQ and CURVE add to a frame.
constexpr std::size_t frame_overhead_bytes = 42;
/// A frame's tag is its lane, and this bit if it is compressed.
constexpr std::uint8_t packed_bit = 128;
/// Below this rate, even thorough compression takes a small part of a core.
constexpr double thorough_rate = 2e6;

std::uint64_t time_of_day() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

}  // namespace

Link::Link(Peer peer, const Commons& commons, std::shared_ptr<LinkFigures> figures)
    : peer_(std::move(peer)),
      options_(commons.options),
      sockets_(commons.sockets),
      endpoint_(commons.endpoint),
      hub_(commons.hub),
      packer_(commons.packer),
      figures_(std::move(figures)),
      session_(*this, time_of_day(), options_.version, options_.silence_limit),
      status_{.node = peer_.name, .address = peer_.address} {
  report(false, !peer_.address.empty()         ? "it has not answered"
                : options_.listen_host.empty() ? "neither node listens"
                                               : "it has not dialled this node");
  beat(Clock::now());
}

void Link::send(const Message& message, std::string_view receiver) {
  if (outbox_.bytes() > max_link_backlog_bytes) session_.end("it has fallen too far behind");
  if (!session_.up()) {
    if (!awaits_answer(message)) return;
    return endpoint_.send(
        bounce_heading(message),
        Failure::gone(down_text(), "check that it is running, and that each node has added the other"));
  }
  Heading heading = message.heading();
  heading.receiver = receiver;
  if (heading.flags.notice && heading.performative == sorry) {
    // The agent is missing or hidden, and the peer must not learn which by hearing of its departure.
    if (!talker(heading.sender).spoke) talkers_.erase(hash_word(heading.sender));
  } else {
    Talker& sender = talker(heading.sender);
    sender.spoke = true;
    if (heading.flags.opens) sender.latest_opened = std::max(sender.latest_opened, heading.conversation);
  }
  outbox_.add(heading, message);
}

Link::Talker& Link::talker(std::string_view name) {
  if (!same_bytes(name, latest_talker_)) {
    latest_talker_ = name;
    latest_key_ = hash_word(name);
  }
  Talker& found = talkers_[latest_key_];
  if (found.name.empty()) found.name = name;
  return found;
}

void Link::announce(const Departure& departure) {
  if (talkers_.erase(hash_word(departure.address)) == 0) return;
  outbox_.add_last(notice_heading(gone_notice, departure.address, ncc_name));
}

void Link::flush() {
  while (has_output() && session_.has_room()) {
    outbox_.take_turn(session_.meter().frame_bytes(), [this](const Outbox::Piece& piece) { send_piece(piece); });
  }
  session_.acknowledge(Clock::now());
}

void Link::send_piece(const Outbox::Piece& piece) {
  const LinkMeter& meter = session_.meter();
  const bool bulk = piece.lane != Outbox::express;
  const bool known = meter.rate() > 0;
  const bool wanted = piece.fewest_bytes || (meter.seems_slow() && (bulk || known));
  const Clock::time_point began = Clock::now();
  std::optional<std::string_view> packed;
  if (options_.compression == Compression::always || (options_.compression == Compression::automatic && wanted)) {
    packed = packer_.pack(piece.bytes, piece.fewest_bytes || (known && meter.rate() < thorough_rate));
  }
  const Clock::time_point now = Clock::now();
  const std::string_view payload = packed.value_or(piece.bytes);
  const LinkMeter::Load load{payload.size(), piece.bytes.size(), now - began};
  session_.send(static_cast<std::uint8_t>(piece.lane | (packed ? packed_bit : 0)), payload,
                bulk ? std::optional(load) : std::nullopt, now);
}

void Link::transmit(Session::Path path, std::string_view frame) {
  const bool sent = path == Session::dialled ? dialled_ && try_send(dialled_, frame)
                                             : !route_.empty() && sockets_.send(route_, frame);
  // While the link is down, frames only wait for a connection.
  if (sent && session_.up()) figures_->bytes_sent += frame.size() + frame_overhead_bytes;
}

void Link::read_dialled() {
  zmq::message_t frame;
  for (std::size_t count = 0; count < window_frames / 8 && try_receive(dialled_, frame); ++count) {
    receive(Session::dialled, frame.to_string_view());
  }
}

void Link::read_accepted(const zmq::message_t& route, const zmq::message_t& frame) {
  route_ = route.to_string_view();
  receive(Session::accepted, frame.to_string_view());
}

void Link::receive(Session::Path path, std::string_view frame) {
  figures_->bytes_received += frame.size() + frame_overhead_bytes;
  session_.receive(path, frame, Clock::now());
  figures_->bytes_per_second = session_.meter().rate();
  figures_->bytes_per_second_in = session_.rate_in();
  figures_->round_trip_seconds = std::chrono::duration<double>(session_.meter().round_trip()).count();
}

void Link::beat(Clock::time_point now) {
  // ZeroMQ never dials again after a refused key, and takes minutes to give up on a connection that has gone quiet.
  const Clock::time_point heard = std::max(dialled_at_, session_.heard(Session::dialled));
  if (!peer_.address.empty() && (!dialled_ || now - heard > options_.silence_limit / 2)) {
    dialled_at_ = now;
    try {
      dialled_ = sockets_.dial(peer_);
    } catch (const zmq::error_t& problem) {
      if (!session_.up()) report(false, std::format("it cannot be dialled: {}", problem.what()));
    }
  }
  session_.beat(now);
  outbox_.trim();
  for (std::string& partial : partials_) {
    if (partial.empty()) partial.shrink_to_fit();
  }
}

void Link::arrived(std::uint8_t tag, std::string_view payload) {
  try {
    const std::size_t lane = tag & (packed_bit - 1);
    if (lane >= partials_.size()) throw Failure("a frame is malformed");
    std::string& partial = partials_[lane];
    std::string_view bytes = (tag & packed_bit) != 0 ? packer_.unpack(payload) : payload;
    if (!partial.empty()) bytes = partial.append(bytes);
    const std::size_t size = bytes.size();
    while (starts_with_wire_message(bytes)) deliver(bytes);
    if (partial.empty()) {
      partial = bytes;
    } else {
      partial.erase(0, size - bytes.size());
    }
  } catch (const Failure& failure) {
    session_.end(failure.what());
  }
}

void Link::deliver(std::string_view& input) {
  WireMessage message = read_wire(input);
  Heading& heading = message.heading;
  // A peer speaks only for its own agents, and only to ours.
  if (heading.sender.contains('@') || heading.receiver.contains('@')) return;
  sender_.assign(heading.sender).append(1, '@').append(peer_.name);
  if (heading.flags.notice && !heading.flags.answers) {
    if (heading.performative == gone_notice) tell_talkers(sender_, std::format("agent \"{}\" has gone", sender_));
    return;
  }
  if (heading.flags.opens)
    heading.flags = {.opens = true, .last = heading.flags.last, .fewest_bytes = heading.flags.fewest_bytes};
  if (heading.flags.opens && !heading.flags.last) talker(heading.receiver);
  heading.sender = sender_;
  heading.principal_kind = Principal::Kind::peer;
  heading.principal_name = peer_.name;
  if (endpoint_.backlog_bytes() > max_link_backlog_bytes &&
      (endpoint_.backlog_bytes(heading.receiver) > max_link_backlog_bytes / 2 ||
       endpoint_.backlog_bytes() > 2 * max_link_backlog_bytes)) {
    throw Failure(std::format("it sends more than agent \"{}\" takes", heading.receiver));
  }
  endpoint_.send(heading, message.content);
}

void Link::tell_talkers(const std::string& address, const std::string& reason) {
  for (const auto& [key, each] : talkers_) {
    const Departure departure{.address = address, .latest = each.latest_opened, .reason = reason};
    endpoint_.send(notice_heading(gone_notice, ncc_name, each.name), bytes(departure.dump(), kqml_language));
  }
}

void Link::came_up() {
  log_info(std::format("the link to \"{}\" is up", peer_.name));
  report(true, {});
}

void Link::went_down(const std::string& reason) {
  if (!status_.up && status_.reason == reason) return;
  report(false, reason);
  log_info(down_text());
  tell_talkers("@" + peer_.name, down_text());
  talkers_.clear();
  partials_ = {};
  outbox_ = {};
}

std::string Link::down_text() const {
  const std::string address = peer_.address.empty() ? "" : " (" + peer_.address + ")";
  return std::format("node \"{}\"{} is down: {}", peer_.name, address, status_.reason);
}

void Link::report(bool up, const std::string& reason) {
  status_.up = up;
  status_.reason = reason;
  hub_.post(
      [status = status_, figures = figures_](Dictionary&, Monitor& monitor) { monitor.set_link(status, figures); });
}

void Link::close(const std::string& reason) {
  if (session_.up()) {
    sockets_.listener().set(zmq::sockopt::linger, goodbye_ms);
    if (dialled_ && session_.heard(Session::dialled) > dialled_at_) dialled_.set(zmq::sockopt::linger, goodbye_ms);
    flush();
    session_.end(reason);
  }
  hub_.post([node = peer_.name](Dictionary&, Monitor& monitor) { monitor.remove_link(node); });
}

}  // namespace aques

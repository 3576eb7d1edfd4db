#include "ncc/link.hpp"

#include <format>

#include "kqml/binary.hpp"
#include "ncc/limits.hpp"
#include "router/log.hpp"

namespace aques {
namespace {

/// How long a closing socket may take to send its goodbye.
constexpr int goodbye_ms = 200;

std::uint64_t time_of_day() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

}  // namespace

Link::Link(Peer peer, const NccOptions& options, Sockets& sockets, Endpoint& endpoint, Hub& hub)
    : peer_(std::move(peer)),
      silence_limit_(options.silence_limit),
      sockets_(sockets),
      endpoint_(endpoint),
      hub_(hub),
      session_(*this, time_of_day(), options.version, options.silence_limit),
      status_{.node = peer_.name, .address = peer_.address} {
  report(false, "it has not answered");
  beat(Clock::now());
}

void Link::send(const Message& message, std::string_view receiver) {
  if (session_.backlog_bytes() > max_link_backlog_bytes) session_.end("it has fallen too far behind");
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
  append_wire(session_.output(), heading, message);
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
  append_wire(session_.output(), notice_heading(gone_notice, departure.address, ncc_name), {});
}

void Link::flush() { session_.flush(); }

void Link::transmit(Session::Path path, std::string_view frame) {
  if (path == Session::dialled && dialled_) try_send(dialled_, frame);
  if (path == Session::accepted && !route_.empty()) sockets_.send(route_, frame);
}

void Link::read_dialled(Clock::time_point now) {
  zmq::message_t frame;
  for (std::size_t count = 0; count < window_frames / 8 && try_receive(dialled_, frame); ++count) {
    session_.receive(Session::dialled, frame.to_string_view(), now);
  }
}

void Link::read_accepted(const zmq::message_t& route, const zmq::message_t& frame, Clock::time_point now) {
  route_ = route.to_string_view();
  session_.receive(Session::accepted, frame.to_string_view(), now);
}

void Link::beat(Clock::time_point now) {
  // ZeroMQ never dials again after a refused key, and takes minutes to give up on a connection that has gone quiet.
  const Clock::time_point heard = std::max(dialled_at_, session_.heard(Session::dialled));
  if (!peer_.address.empty() && (!dialled_ || now - heard > silence_limit_ / 2)) {
    dialled_at_ = now;
    try {
      dialled_ = sockets_.dial(peer_);
    } catch (const zmq::error_t& problem) {
      if (!session_.up()) report(false, std::format("it cannot be dialled: {}", problem.what()));
    }
  }
  session_.beat(now);
}

void Link::arrived(std::string_view bytes) {
  try {
    if (!partial_.empty()) bytes = partial_.append(bytes);
    const std::size_t size = bytes.size();
    while (starts_with_wire_message(bytes)) deliver(bytes);
    if (partial_.empty()) {
      partial_ = bytes;
    } else {
      partial_.erase(0, size - bytes.size());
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
  if (heading.flags.opens) heading.flags = {.opens = true, .last = heading.flags.last};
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
  partial_ = std::string();
}

std::string Link::down_text() const {
  const std::string address = peer_.address.empty() ? "" : " (" + peer_.address + ")";
  return std::format("node \"{}\"{} is down: {}", peer_.name, address, status_.reason);
}

void Link::report(bool up, const std::string& reason) {
  status_.up = up;
  status_.reason = reason;
  hub_.post([status = status_](Dictionary&, Monitor& monitor) { monitor.set_link(status); });
}

void Link::close(const std::string& reason) {
  if (session_.up()) {
    sockets_.listener().set(zmq::sockopt::linger, goodbye_ms);
    if (dialled_ && session_.heard(Session::dialled) > dialled_at_) dialled_.set(zmq::sockopt::linger, goodbye_ms);
    session_.flush();
    session_.end(reason);
  }
  hub_.post([node = peer_.name](Dictionary&, Monitor& monitor) { monitor.remove_link(node); });
}

}  // namespace aques

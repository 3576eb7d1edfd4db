#include "ncc/session.hpp"

#include <cstring>
#include <format>
#include <utility>

#include "ncc/limits.hpp"

namespace aques {
namespace {

/// Changes whenever a frame's form or the wire form of a message does.
constexpr std::uint16_t link_version = 1;

enum Kind : std::uint8_t { data, sign_of_life, loss, goodbye };

}  // namespace

struct Session::Head {
  // The versions keep their place in every later form.
  std::uint32_t content_version;
  std::uint16_t link_version;
  std::uint16_t kind;
  std::uint64_t from_epoch;
  std::uint64_t to_epoch;
  /// A data frame's number, from 1. In a sign of life, that of the latest data frame on the same path.
  std::uint64_t number;
  /// How many data frames its sender has received.
  std::uint64_t received;
  std::uint64_t round;
};

Session::Session(Owner& owner, std::uint64_t epoch, std::uint32_t version, Clock::duration silence_limit)
    : owner_(owner), my_epoch_(epoch), version_(version), silence_limit_(silence_limit) {}

Session::Head Session::head(std::uint8_t kind) const {
  return {version_, link_version, kind, my_epoch_, their_epoch_, 0, received_, round_};
}

void Session::transmit(Path path, const Head& head) {
  owner_.transmit(path, {reinterpret_cast<const char*>(&head), sizeof head});
}

void Session::flush() {
  while (framed_ < output_.size() && unacknowledged_.size() < window_frames) {
    Head first = head(data);
    first.number = ++sent_;
    const std::string_view payload = std::string_view(output_).substr(framed_, max_frame_bytes);
    std::string& frame = unacknowledged_.emplace_back();
    frame.reserve(sizeof first + payload.size());
    frame.append(reinterpret_cast<const char*>(&first), sizeof first).append(payload);
    framed_ += payload.size();
    reported_ = received_;
    owner_.transmit(path_, frame);
  }
  if (2 * framed_ >= output_.size()) output_.erase(0, std::exchange(framed_, 0));
  if (received_ - reported_ >= window_frames / 8) {
    reported_ = received_;
    transmit(path_, head(sign_of_life));
  }
}

void Session::receive(Path path, std::string_view frame, Clock::time_point now) {
  Head theirs{};
  std::memcpy(&theirs, frame.data(), std::min(frame.size(), sizeof theirs));
  heard_[path] = now;
  if (theirs.link_version != link_version || theirs.content_version != version_) {
    return end(std::format("it speaks version {}.{}, and this node {}.{}", theirs.link_version, theirs.content_version,
                           link_version, version_));
  }
  if (frame.size() < sizeof theirs || theirs.from_epoch == 0) return;
  if (theirs.to_epoch != my_epoch_) {
    if (theirs.kind == sign_of_life)
      transmit(path, {version_, link_version, sign_of_life, my_epoch_, theirs.from_epoch});
    return;
  }
  if (theirs.from_epoch < their_epoch_) return;
  if (theirs.kind == goodbye) {
    if (theirs.from_epoch == their_epoch_) end("it closed the link");
    return;
  }
  last_valid_ = now;
  if (theirs.from_epoch > their_epoch_) {
    if (up()) {
      reset();
      owner_.went_down("it started anew");
    }
    their_epoch_ = theirs.from_epoch;
    path_ = path;
    transmit(path, head(sign_of_life));
    owner_.came_up();
  }

  acknowledge(theirs.received);
  if (theirs.kind == data && theirs.number == received_ + 1) {
    ++received_;
    owner_.arrived(frame.substr(sizeof theirs));
  } else if (theirs.kind == loss && theirs.round == round_) {
    resend();
  } else if (theirs.kind == sign_of_life && theirs.number > received_) {
    // A path keeps order, so what was sent before this and has not come never will.
    Head complaint = head(loss);
    complaint.round = theirs.round;
    transmit(path, complaint);
  }
}

void Session::acknowledge(std::uint64_t count) {
  while (!unacknowledged_.empty() && sent_ - unacknowledged_.size() < count) unacknowledged_.pop_front();
}

void Session::resend() {
  ++round_;
  for (const std::string& frame : unacknowledged_) owner_.transmit(path_, frame);
}

void Session::beat(Clock::time_point now) {
  if (up() && now - last_valid_ > silence_limit_) end("it fell silent");
  const Path other = path_ == dialled ? accepted : dialled;
  if (heard_[other] - heard_[path_] > 3 * beat_interval(silence_limit_)) {
    path_ = other;
    resend();
  }
  for (const Path path : {dialled, accepted}) {
    Head sign = head(sign_of_life);
    if (path == path_) sign.number = sent_;
    transmit(path, sign);
  }
}

void Session::end(const std::string& reason) {
  if (up()) {
    transmit(path_, head(goodbye));
    ++my_epoch_;
    reset();
  }
  owner_.went_down(reason);
}

void Session::reset() {
  their_epoch_ = sent_ = received_ = reported_ = framed_ = 0;
  output_ = std::string();
  unacknowledged_.clear();
}

}  // namespace aques

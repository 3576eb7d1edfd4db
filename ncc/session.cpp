#include "ncc/session.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <utility>

#include "ncc/limits.hpp"

namespace aques {
namespace {

/// Changes whenever a frame's form or the wire form of a message does.
constexpr std::uint16_t link_version = 2;

/// `prompt_data` asks for an acknowledgement at once. Other data wait for a frame that goes back anyway.
enum Kind : std::uint8_t { data, prompt_data, sign_of_life, loss, goodbye };

/// Only differences between stamps matter, so they may wrap.
std::uint32_t stamp_of(Clock::time_point time) {
  return static_cast<std::uint32_t>(std::chrono::floor<std::chrono::microseconds>(time).time_since_epoch().count());
}

}  // namespace

struct Session::Head {
  // The versions keep their place in every later form.
  std::uint32_t content_version;
  std::uint16_t link_version;
  std::uint8_t kind;
  std::uint8_t tag;
  std::uint64_t from_epoch;
  std::uint64_t to_epoch;
  /// A data frame's number, from 1. In a sign of life, that of the latest data frame on the same path.
  std::uint64_t number;
  /// How many data frames its sender has received.
  std::uint64_t received;
  std::uint32_t round;
  /// The rate that its sender has measured.
  float rate;
  /// When it was sent, and the latest stamp that its sender had got plus the time since, or zero.
  std::uint32_t stamp;
  std::uint32_t echo;
};

Session::Session(Owner& owner, std::uint64_t epoch, std::uint32_t version, Clock::duration silence_limit)
    : owner_(owner), my_epoch_(epoch), version_(version), silence_limit_(silence_limit) {}

Session::Head Session::head(std::uint8_t kind, Clock::time_point now) const {
  return {.content_version = version_,
          .link_version = link_version,
          .kind = kind,
          .from_epoch = my_epoch_,
          .to_epoch = their_epoch_,
          .received = received_,
          .round = round_,
          .rate = static_cast<float>(meter_.rate()),
          .stamp = stamp_of(now),
          .echo = clock_offset_ ? stamp_of(now) + *clock_offset_ : 0};
}

void Session::transmit(Path path, const Head& head) {
  owner_.transmit(path, {reinterpret_cast<const char*>(&head), sizeof head});
}

bool Session::has_room() const {
  return up() && unacknowledged_.size() < window_frames && unacknowledged_bytes_ < meter_.window_bytes();
}

void Session::send(std::uint8_t tag, std::string_view payload, std::optional<LinkMeter::Load> load,
                   Clock::time_point now) {
  unacknowledged_bytes_ += sizeof(Head) + payload.size();
  const bool half_full =
      2 * unacknowledged_.size() >= window_frames || 2 * unacknowledged_bytes_ >= meter_.window_bytes();
  Head first = head(load || half_full ? prompt_data : data, now);
  first.tag = tag;
  first.number = ++sent_;
  std::string& frame = unacknowledged_.emplace_back(std::string(), load, now).frame;
  frame.reserve(sizeof first + payload.size());
  frame.append(reinterpret_cast<const char*>(&first), sizeof first).append(payload);
  owes_acknowledgement_ = false;
  owner_.transmit(path_, frame);
}

void Session::acknowledge(Clock::time_point now) {
  if (std::exchange(owes_acknowledgement_, false)) transmit(path_, head(sign_of_life, now));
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
    if (theirs.kind != sign_of_life) return;
    return transmit(path, {.content_version = version_,
                           .link_version = link_version,
                           .kind = sign_of_life,
                           .from_epoch = my_epoch_,
                           .to_epoch = theirs.from_epoch,
                           .stamp = stamp_of(now),
                           .echo = theirs.stamp});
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
    note_times(theirs, now);
    transmit(path, head(sign_of_life, now));
    owner_.came_up();
  }

  note_times(theirs, now);
  rate_in_ = std::isnormal(theirs.rate) ? std::abs(theirs.rate) : 0;
  release(theirs.received, now);
  if (theirs.kind <= prompt_data && theirs.number == received_ + 1) {
    ++received_;
    if (theirs.kind == prompt_data) owes_acknowledgement_ = true;
    owner_.arrived(theirs.tag, frame.substr(sizeof theirs));
  } else if (theirs.kind == loss && theirs.round == round_) {
    resend();
  } else if (theirs.kind == sign_of_life && theirs.number > received_) {
    // A path keeps order, so what was sent before this and has not come never will.
    Head complaint = head(loss, now);
    complaint.round = theirs.round;
    transmit(path, complaint);
  }
}

void Session::note_times(const Head& theirs, Clock::time_point now) {
  clock_offset_ = theirs.stamp - stamp_of(now);
  const auto elapsed = static_cast<std::int32_t>(stamp_of(now) - theirs.echo);
  if (theirs.echo != 0 && elapsed > 0) meter_.note_round_trip(std::chrono::microseconds(elapsed));
}

void Session::release(std::uint64_t count, Clock::time_point now) {
  for (; !unacknowledged_.empty() && sent_ - unacknowledged_.size() < count; unacknowledged_.pop_front()) {
    const Unacknowledged& first = unacknowledged_.front();
    unacknowledged_bytes_ -= first.frame.size();
    if (first.load) meter_.delivered(*first.load, first.sent, now);
  }
  meter_.conclude();
}

void Session::resend() {
  ++round_;
  for (Unacknowledged& each : unacknowledged_) {
    // A break says nothing of the link's rate.
    each.load.reset();
    owner_.transmit(path_, each.frame);
  }
}

void Session::beat(Clock::time_point now) {
  if (up() && now - last_valid_ > silence_limit_) end("it fell silent");
  meter_.age();
  const Path other = path_ == dialled ? accepted : dialled;
  if (heard_[other] - heard_[path_] > 3 * beat_interval(silence_limit_)) {
    path_ = other;
    resend();
  }
  for (const Path path : {dialled, accepted}) {
    Head sign = head(sign_of_life, now);
    if (path == path_) sign.number = sent_;
    transmit(path, sign);
  }
}

void Session::end(const std::string& reason) {
  if (up()) {
    transmit(path_, head(goodbye, last_valid_));
    ++my_epoch_;
    reset();
  }
  owner_.went_down(reason);
}

void Session::reset() {
  their_epoch_ = sent_ = received_ = unacknowledged_bytes_ = 0;
  owes_acknowledgement_ = false;
  clock_offset_.reset();
  unacknowledged_.clear();
}

}  // namespace aques

#include "ncc/outbox.hpp"

#include <algorithm>
#include <utility>

#include "kqml/binary.hpp"

namespace aques {

void Outbox::add(const Heading& heading, const Content& content) {
  const bool small = content.bytes().size() + content.parameters().size() < min_frame_bytes &&
                     lanes_[express].bytes() < max_frame_bytes;
  if (small && places_.empty()) return append(lanes_[express], heading, content);

  // Messages that want no reply have no conversation, so those of one sender count as one.
  const std::uint64_t sender = hash_word(heading.sender);
  const std::uint64_t conversation = sender ^ static_cast<std::uint64_t>(heading.conversation);
  auto place = places_.find(conversation);
  if (place == places_.end()) {
    if (small) return append(lanes_[express], heading, content);
    const auto shortest = std::ranges::min_element(lanes_.begin() + 1, lanes_.end(), {}, &Lane::bytes) - lanes_.begin();
    place = places_.emplace(conversation, Place{static_cast<std::size_t>(shortest), 0}).first;
  }
  Lane& lane = lanes_[place->second.lane];
  append(lane, heading, content);
  ++place->second.messages;
  lane.entries.push_back({lane.taken + lane.bytes(), sender, conversation});
}

void Outbox::append(Lane& lane, const Heading& heading, const Content& content) {
  const std::size_t before = lane.stream.size();
  append_wire(lane.stream, heading, content);
  bytes_ += lane.stream.size() - before;
  if (heading.flags.fewest_bytes) lane.fewest_until = lane.taken + lane.bytes();
}

void Outbox::add_last(const Heading& heading) {
  Deferred& deferred = deferred_.emplace_back(Message(heading, {}));
  const std::uint64_t sender = hash_word(heading.sender);
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    for (const Entry& entry : lanes_[lane].entries) {
      if (entry.sender == sender) deferred.after[lane] = entry.end;
    }
  }
  release_deferred();
}

void Outbox::release_deferred() {
  std::erase_if(deferred_, [this](const Deferred& each) {
    const bool due = std::ranges::equal(each.after, lanes_, std::less_equal(), {}, &Lane::taken);
    if (due) append(lanes_[express], each.message.heading(), {});
    return due;
  });
}

// A conversation may have moved from the express lane to a bulk lane, so the express lane is emptied first.
void Outbox::take_turn(std::size_t piece_bytes, const std::function<void(const Piece&)>& send) {
  while (lanes_[express].bytes() > 0) take(express, piece_bytes, send);
  if (bytes_ == 0) return;
  do {
    turn_ = turn_ % bulk_lanes + 1;
  } while (lanes_[turn_].bytes() == 0);
  take(turn_, piece_bytes, send);
  release_deferred();
}

void Outbox::take(std::size_t lane, std::size_t piece_bytes, const std::function<void(const Piece&)>& send) {
  Lane& from = lanes_[lane];
  const std::string_view piece = std::string_view(from.stream).substr(from.front, piece_bytes);
  send({lane, piece, from.taken < from.fewest_until});
  from.front += piece.size();
  from.taken += piece.size();
  bytes_ -= piece.size();
  if (2 * from.front >= from.stream.size()) from.stream.erase(0, std::exchange(from.front, 0));
  for (; !from.entries.empty() && from.entries.front().end <= from.taken; from.entries.pop_front()) {
    const auto place = places_.find(from.entries.front().conversation);
    if (--place->second.messages == 0) places_.erase(place);
  }
}

void Outbox::trim() {
  for (Lane& lane : lanes_) {
    if (lane.stream.empty()) lane.stream.shrink_to_fit();
  }
}

}  // namespace aques

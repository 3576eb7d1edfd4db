#include "agents/gui/http/recording.hpp"

#include <nlohmann/json.hpp>

#include "agents/gui/http/limits.hpp"
#include "protocols/catalog.hpp"
#include "protocols/query.hpp"

namespace aques::http {

Recording::Recording(Federation& federation, uint16_t mark) : mark_(mark) {
  Observation observation = federation.observe([this](const TraceEvent& event) { note(event); });
  // The router's thread cannot drop its own observer.
  observer_ = std::jthread([this, observation = std::move(observation)](const std::stop_token& stop) mutable {
    {
      std::unique_lock lock(mutex_);
      if (!ended_.wait_for(lock, stop, recording_time, [&] { return state_ != "recording"; })) end("cut");
    }
    observation.reset();
  });
}

void Recording::note(const TraceEvent& event) {
  const std::scoped_lock lock(mutex_);
  // A peer's answers carry no mark, and are known by their conversation.
  const bool is_ours = event.mark == mark_ || (event.conversation != 0 && talks_.contains(event.conversation));
  if (state_ != "recording" || !is_ours || event.sender == event.receiver) return;
  const Performative verb(event.performative);
  if (query_talk_ == 0 && verb == evaluate) query_talk_ = event.conversation;
  Talk& talk = talks_.try_emplace(event.conversation, event.sender == protocols::registry_agent).first->second;

  if (verb == credit || verb == protocols::progress || (verb == tell && event.language != json_language)) {
    const auto [first, is_new] = talk.repeated.emplace(event.performative, entries_.size());
    if (!is_new) {
      ++entries_[first->second].count;
      return;
    }
  }
  entries_.push_back({event});
  const bool is_last = event.ends_answer || verb == eos || verb == cancel;
  if (is_last && event.conversation == query_talk_) return end("whole");
  if (entries_.size() == max_recorded_messages) end("cut");
}

void Recording::end(const char* state) {
  state_ = state;
  ended_.notify_all();
}

nlohmann::json Recording::describe(bool for_administrator) const {
  const std::scoped_lock lock(mutex_);
  auto messages = nlohmann::json::array();
  for (auto [event, count] : entries_) {
    if (!for_administrator && event.conversation != query_talk_) {
      if (event.sender == protocols::registry_agent && event.conversation == 0) continue;
      if (event.conversation != 0 && talks_.at(event.conversation).by_registry) continue;
      event.content_bytes = 0;
    }
    const std::chrono::duration<double, std::milli> time = event.time - entries_.front().event.time;
    messages.push_back({{"milliseconds", time.count()},
                        {"performative", event.performative},
                        {"sender", event.sender},
                        {"receiver", event.receiver},
                        {"protocol", event.protocol},
                        {"dialog", event.dialog_label()},
                        {"count", count},
                        {"kqml", to_text(event, max_traced_content_bytes)}});
  }
  return {{"state", state_}, {"messages", messages}};
}

}  // namespace aques::http

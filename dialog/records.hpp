#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "dialog/dialog.hpp"
#include "dialog/host.hpp"
#include "dialog/mailbox.hpp"
#include "kqml/binary.hpp"

namespace aques {

/// The most dialogs that one agent has open, and the most children of all of them.
inline constexpr std::size_t max_dialogs = std::size_t{1} << 20;

/// A dialog fails once its agent has this much waiting for the outsider that opened it.
inline constexpr std::size_t max_outsider_backlog_bytes = std::size_t{128} << 20;

/// Names a dialog within its agent.
enum class DialogId : std::uint64_t { none };

/// Records that are found by id in one step, and never move. An id is a serial number above the record's index, so
/// ids grow with time, and that of a record that has ended finds nothing.
template <class Record, class Id>
class RecordPool {
 public:
  explicit RecordPool(std::uint64_t serial) : serial_(serial) {}

  bool full() const { return free_.empty() && records_.size() == max_dialogs; }

  Record& open() {
    if (free_.empty()) {
      free_.push_back(records_.size());
      records_.push_back(std::make_unique<Record>());
    }
    const std::size_t index = free_.back();
    free_.pop_back();
    records_[index]->id = Id{++serial_ * max_dialogs + index};
    return *records_[index];
  }
  void close(Record& record) { free_.push_back(std::to_underlying(std::exchange(record.id, Id::none)) % max_dialogs); }

  Record* find(Id id) const {
    const std::size_t index = std::to_underlying(id) % max_dialogs;
    return id != Id::none && index < records_.size() && records_[index]->id == id ? records_[index].get() : nullptr;
  }
  /// The ids of all open records.
  std::vector<Id> ids() const {
    std::vector<Id> ids;
    for (const auto& record : records_) {
      if (record->id != Id::none) ids.push_back(record->id);
    }
    return ids;
  }

 private:
  std::vector<std::unique_ptr<Record>> records_;
  std::vector<std::size_t> free_;
  std::uint64_t serial_;
};

/// A name that is assigned for every dialog. It is nearly always what it was, and comparing beats copying.
inline void assign_name(std::string& name, std::string_view value) {
  if (!same_bytes(name, value)) name = value;
}

/// The other side of a conversation.
struct Partner {
  /// Its address. Empty if it is a dialog of this agent, or a thread.
  std::string address;
  /// Known once it has spoken.
  AgentId agent = AgentId::none;
  bool outside = false;
};

/// A conversation that a dialog opened.
struct ChildRecord {
  ConversationId id = ConversationId::none;
  /// What the dialog knows it as. Several conversations share one after a redirection.
  Child child = Child::none;
  DialogRecord* parent = nullptr;
  /// Its place in the parent's list.
  std::size_t position = 0;
  Partner partner;
  /// The dialog, if it is one of this agent's.
  DialogId spawned = DialogId::none;
  /// It was opened in the name of the parent's initiator.
  bool proxy = false;
};

/// A message that a dialog gets later.
struct Timer {
  DialogRecord* dialog;
  /// Absent for the state's timeout.
  std::optional<Message> message;
};
using Timers = std::multimap<Clock::time_point, Timer>;

/// What a worker and its dialog share.
struct JobState {
  std::shared_ptr<Mailbox> mailbox;
  std::string agent;
  DialogId dialog = DialogId::none;
  Principal principal;
  bool may_wait = true;
  std::stop_source stop;
  std::mutex mutex;
  std::condition_variable_any granted;
  std::size_t credits = 0;
};

/// The paper's dialog (initiator, id, protocol, state), and all that must end with it.
struct DialogRecord {
  enum class Initiator : std::uint8_t { none, agent, parent, thread };

  DialogId id = DialogId::none;
  Protocol protocol{};
  void* agent = nullptr;
  const State* state = &start;
  DialogData data{nullptr, nullptr};
  Principal principal;

  /// Becomes `none` when the initiator will hear no more.
  Initiator initiator = Initiator::none;
  Partner partner;
  ConversationId conversation = ConversationId::none;
  std::shared_ptr<Listener> listener;
  /// Its key among the dialogs that initiators can reach, or zero while it is not listed.
  std::uint64_t key = 0;
  bool answered = false;
  bool fewest_bytes = false;
  /// It waits only for its workers, and those of the dialogs that it spawned, to return.
  bool ended = false;
  DialogRecord* spawner = nullptr;
  /// How many of the dialogs that it spawned still have their data, which may point into its own.
  std::size_t offspring = 0;

  std::vector<ChildRecord*> children;
  std::vector<std::shared_ptr<JobState>> jobs;
  std::vector<Timers::iterator> timers;
  std::optional<Timers::iterator> state_timer;
};

}  // namespace aques

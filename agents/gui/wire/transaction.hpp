#pragma once

#include <cstdint>
#include <vector>

#include "agents/gui/wire/command.hpp"
#include "agents/gui/wire/variables.hpp"

namespace aques::wire {

/// A session's transaction block. It holds no writes, so all that it can undo is SET.
class Transaction {
 public:
  /// As ReadyForQuery spells them.
  enum class Status : char { idle = 'I', open = 'T', failed = 'E' };

  explicit Transaction(Variables& variables) : variables_(variables) {}

  Status status() const { return status_; }
  bool is_open() const { return status_ != Status::idle; }
  /// Throws Refusal if the block has failed and `command` does not end that.
  void admit(const Command& command) const;
  void fail() { status_ = is_open() ? Status::failed : Status::idle; }

  void begin();
  /// Returns whether it was committed, which a block that has failed is not.
  bool end(bool commits);
  void set(const std::string& name, const std::optional<std::string>& value, bool is_local);

  /// How many savepoints the session has made.
  uint64_t saves() const { return saves_; }

  // These throw Refusal.
  void save(const std::string& name);
  void release(const std::string& name);
  /// Returns what `saves` was once that savepoint had been made.
  uint64_t roll_back_to(const std::string& name);

 private:
  struct Savepoint {
    std::string name;
    Variables::Values values;
    uint64_t number = 0;
  };
  std::vector<Savepoint>::iterator find(const std::string& name);

  Variables& variables_;
  Status status_ = Status::idle;
  uint64_t saves_ = 0;
  std::vector<Savepoint> savepoints_;                           // The first is the block's start.
  std::map<std::string, std::optional<std::string>> shadowed_;  // What SET LOCAL has hidden.
};

}  // namespace aques::wire

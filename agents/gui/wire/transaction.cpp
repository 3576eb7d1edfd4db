#include "agents/gui/wire/transaction.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "agents/gui/wire/errors.hpp"
#include "agents/gui/wire/limits.hpp"

namespace aques::wire {

void Transaction::admit(const Command& command) const {
  using enum Command::Kind;
  if (status_ != Status::failed ||
      std::ranges::contains(std::array{empty, commit, rollback, rollback_to}, command.kind))
    return;
  throw Refusal(code::failed_transaction,
                "current transaction is aborted, commands ignored until end of transaction block");
}

void Transaction::begin() {
  if (is_open()) return;
  status_ = Status::open;
  savepoints_ = {{"", variables_.values()}};
}

bool Transaction::end(bool commits) {
  if (!is_open()) return commits;
  commits = std::exchange(status_, Status::idle) == Status::open && commits;
  if (commits) {
    for (const auto& [name, value] : shadowed_) variables_.set(name, value);
  } else {
    variables_.restore(std::move(savepoints_.front().values));
  }
  savepoints_.clear();
  shadowed_.clear();
  return commits;
}

void Transaction::set(const std::string& name, const std::optional<std::string>& value, bool is_local) {
  is_local = is_local || name == "transaction_read_only";
  if (is_local && !is_open()) return;
  const auto& values = variables_.values();
  auto before = values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
  variables_.set(name, value);
  if (is_local) shadowed_.try_emplace(name, std::move(before));
  if (!is_local) shadowed_.erase(name);
}

void Transaction::save(const std::string& name) {
  if (!is_open()) throw Refusal(code::no_transaction, "SAVEPOINT can only be used in transaction blocks");
  if (savepoints_.size() > max_savepoints || name.size() > max_variable_bytes) {
    throw Refusal(code::past_limit, std::format("a transaction is past the limit of {} savepoints", max_savepoints));
  }
  savepoints_.push_back({name, variables_.values(), ++saves_});
}

void Transaction::release(const std::string& name) { savepoints_.erase(find(name), savepoints_.end()); }

uint64_t Transaction::roll_back_to(const std::string& name) {
  savepoints_.erase(find(name) + 1, savepoints_.end());
  variables_.restore(savepoints_.back().values);
  status_ = Status::open;
  return savepoints_.back().number;
}

std::vector<Transaction::Savepoint>::iterator Transaction::find(const std::string& name) {
  if (!is_open()) throw Refusal(code::no_transaction, "savepoints can only be used in transaction blocks");
  const auto found = std::ranges::find_last(savepoints_, name, &Savepoint::name).begin();
  if (found == savepoints_.end())
    throw Refusal(code::unknown_savepoint, std::format("savepoint \"{}\" does not exist", name));
  return found;
}

}  // namespace aques::wire

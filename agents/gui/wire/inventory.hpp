#pragma once

#include "agents/gui/wire/result.hpp"
#include "router/agent_handle.hpp"
#include "sql/postgres_catalog/translation.hpp"

namespace aques::wire {

/// The tables as the registry shows them to one principal. Nothing else goes into that principal's catalog.
class RegistryInventory final : public sql::pg::Inventory {
 public:
  RegistryInventory(AgentHandle gui, Principal principal, Watch watch)
      : gui_(std::move(gui)), principal_(std::move(principal)), watch_(std::move(watch)) {}

  std::vector<sql::Listed> list() override;
  std::vector<sql::Table> describe(std::span<const sql::TableName> names, bool afresh) override;

  /// What was left out, and why.
  const std::vector<std::string>& troubles() const { return troubles_; }

 private:
  AgentHandle gui_;
  Principal principal_;
  Watch watch_;
  std::vector<std::string> troubles_;
};

}  // namespace aques::wire

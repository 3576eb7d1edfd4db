#pragma once
// Which table a name means.

#include "agents/registry/routes.hpp"

namespace aques::agents {

/// What is known of one source's tables. Their source is its address.
struct TableList {
  std::vector<sql::Listed> tables;
  std::optional<Failure> failure;  ///< Of the last try. The tables stay known, so that an error can name them.
  Clock::time_point expires;
  uint64_t edition = 0;
  bool is_known = false;
};

/// The lists, by address.
using TableLists = std::map<std::string, TableList>;

/// The names that one principal can use.
struct Namespace {
  const Routes& routes;
  const TableLists& lists;
  Principal principal;
  std::vector<const Holding*> visible = routes.visible_to(principal);

  /// The sources that `name` stands for. One of this node's leaves no room for a peer's.
  std::vector<const Holding*> called(const std::string& name) const;
  /// The sources whose lists decide what `mention` means.
  std::vector<const Holding*> concerned_by(const sql::Mention& mention) const;
  /// The tables of a source that the principal may read.
  std::vector<sql::Listed> tables_of(const Holding& holding) const;
  /// Throws, with the candidates or the nearest name, unless it means one table.
  sql::TableName resolve(const sql::Mention& mention) const;
};

/// Why a source is out of reach.
std::string lost_text(const Holding& holding);

}  // namespace aques::agents

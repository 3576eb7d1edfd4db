#pragma once

#include <string>
#include <vector>

#include "sql/catalog/table.hpp"

namespace aques::sources {

/// Which other nodes may read a source.
struct Sharing {
  bool shared = false;
  bool onward = false;              ///< Peers may pass it on to theirs, and those to theirs.
  std::vector<std::string> peers;   ///< Only these; empty for all.
  std::vector<std::string> tables;  ///< Only these, as `table` or `schema.table`; empty for all.

  bool operator==(const Sharing&) const = default;
};

/// How `Sharing::tables` spells a table. Case counts there, since "Wages" and "wages" may be two tables.
inline std::string shared_name(const sql::TableName& name) {
  return name.schema.empty() ? name.table : name.schema + "." + name.table;
}

}  // namespace aques::sources

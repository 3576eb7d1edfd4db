#pragma once
// Private to this folder: the rows that the catalog's tables are views of.

#include <set>

#include "sql/postgres_catalog/translation.hpp"

namespace aques::sql::pg {

/// Gathers the facts for one query, each at most once.
class Facts {
 public:
  /// A table whose name or number is among `mentioned` is described afresh, and the others as the node remembers them.
  Facts(const SessionFacts& session, Inventory* inventory, std::set<std::string> mentioned);

  /// The columns of the facts of this name, as `from_json` takes them. Empty if there are none.
  static std::string_view shape(std::string_view name);
  /// Their rows, as JSON.
  std::string rows(std::string_view name);

 private:
  struct Relation {
    Listed listed;
    int32_t oid = 0;
    std::optional<Table> table;
  };

  std::vector<Relation>& listed();
  /// `only_own` describes just the node's own, which is enough to tell its views from tables.
  std::vector<Relation>& described(bool only_own);

  const SessionFacts& session_;
  Inventory* inventory_;
  std::set<std::string> mentioned_;
  std::optional<std::vector<Relation>> relations_;
  std::map<std::string, int32_t> schemas_;
};

}  // namespace aques::sql::pg

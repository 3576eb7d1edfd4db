#include "sql/plan.hpp"

#include <algorithm>

namespace aques::sql {

void add_use(std::vector<SourceUse>& uses, const Table& table) {
  const std::string source = table.node.empty() ? table.name.source : "";
  auto use =
      std::ranges::find_if(uses, [&](const auto& known) { return known.node == table.node && known.source == source; });
  if (use == uses.end()) use = uses.insert(use, {table.node, source});
  if (!std::ranges::contains(use->tables, table.name, &TableVersion::name))
    use->tables.push_back({table.name, table.version});
  use->has_replica = use->has_replica || !table.replicas.empty();
  use->has_detour = use->has_detour || !table.detours.empty();
}

}  // namespace aques::sql

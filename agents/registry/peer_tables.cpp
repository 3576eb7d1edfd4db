#include "agents/registry/peer_tables.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "kqml/failure.hpp"

namespace aques::agents {

void prepare_for_peer(sql::Table& table) {
  table.from.clear();
  table.blocks = 0;
  for (auto& column : table.columns) {
    column.value.clear();
    column.opaque = false;
  }
}

sql::Table from_peer(sql::Table told, const sql::Listed& asked) {
  prepare_for_peer(told);
  const auto& [source, schema, table] = asked.name;
  std::ostringstream from;
  for (const std::string& part : {source, schema, table}) {
    if (part.empty()) continue;
    from << (from.view().empty() ? "" : ".") << std::quoted(part, '"', '"');
  }
  told.name = asked.name;
  told.node = asked.node;
  told.dialect = "peer";
  told.from = from.str();

  const auto has_nul = [](const sql::Column& column) { return column.name.contains('\0'); };
  if (told.columns.empty() || told.from.contains('\0') || std::ranges::any_of(told.columns, has_nul)) {
    throw Failure("peer \"" + asked.node + "\" sent a malformed description of " + asked.name.text());
  }
  std::erase_if(told.indexes, [](const auto& index) { return index.empty(); });
  return told;
}

}  // namespace aques::agents

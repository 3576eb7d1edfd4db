#include "agents/gui/wire/inventory.hpp"

#include <format>

#include "protocols/catalog.hpp"

namespace aques::wire {
namespace {

using namespace protocols;

/// So many tables are described at once, so that other queries still get their turn at the sources.
constexpr size_t tables_per_look_up = 32;

}  // namespace

std::vector<sql::Listed> RegistryInventory::list() {
  const LookUp order{.lists = true, .afresh = true, .tolerant = true};
  auto found = await(gui_.ask(registry_agent, look_up_protocol, ask_all, order, principal_), watch_).content<Found>();
  for (const auto& [source, trouble] : found.troubles) {
    troubles_.push_back(std::format("the catalog leaves out \"{}\": {}", source, trouble));
  }
  return std::move(found.listing);
}

std::vector<sql::Table> RegistryInventory::describe(std::span<const sql::TableName> names, bool afresh) {
  if (names.size() <= tables_per_look_up) {
    LookUp order{.afresh = afresh};
    for (const auto& name : names) order.mentions.push_back({{name.source, name.schema, name.table}});
    try {
      return await(gui_.ask(registry_agent, look_up_protocol, ask_all, order, principal_), watch_)
          .content<Found>()
          .tables;
    } catch (const Failure& failure) {
      if (names.size() == 1) {
        troubles_.push_back(
            std::format("the catalog leaves out the columns of {}: {}", names[0].text(), failure.what()));
        return {sql::Table()};
      }
    }
  }
  // One table that cannot be read must not hide the others.
  std::vector<sql::Table> tables = describe(names.first(names.size() / 2), afresh);
  std::ranges::move(describe(names.subspan(names.size() / 2), afresh), std::back_inserter(tables));
  return tables;
}

}  // namespace aques::wire

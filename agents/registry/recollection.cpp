#include "agents/registry/recollection.hpp"

#include <spdlog/spdlog.h>

#include <fstream>
#include <ranges>

namespace aques::agents {
namespace {

using nlohmann::json;

constexpr int file_format = 1;

void load(const json& stored, Routes& routes, TableLists& lists) {
  for (const protocols::Hop& peer : routes.settings().peers) {
    if (!stored.at("offers").contains(peer.key)) continue;
    routes.hear(peer.name, {stored["offers"][peer.key].get<std::vector<protocols::Offer>>()});
    routes.lose(peer.name);
  }
  for (const auto& [address, names] : stored.at("tables").items()) {
    const Holding* holding = routes.find(address);
    if (!holding) continue;
    for (const json& name : names) lists[address].tables.push_back({{address, name.at(0), name.at(1)}, holding->owner});
    lists[address].is_known = true;
  }
}

}  // namespace

std::string recollection_of(const Routes& routes, const TableLists& lists) {
  json stored{{"format", file_format}, {"offers", json::object()}, {"tables", json::object()}};
  for (const Holding& holding : routes.holdings() | std::views::values) {
    for (const auto& way : holding.ways) stored["offers"][routes.key_of(way.peer)].push_back(way.offer);
    const TableList& list = lists.at(holding.address);
    if (holding.own || !list.is_known) continue;
    json& names = stored["tables"][holding.address] = json::array();
    for (const auto& listed : list.tables) names.push_back(json::array({listed.name.schema, listed.name.table}));
  }
  return stored.dump();
}

void recollect(const std::filesystem::path& file, Routes& routes, TableLists& lists) {
  std::ifstream text(file);
  if (!text) return;
  try {
    const json stored = json::parse(text);
    if (stored.at("format").get<int>() > file_format) {
      throw Failure(file.string() + " was written by a newer version of AQuES", "upgrade, or delete the file");
    }
    load(stored, routes, lists);
  } catch (const json::exception& damage) {  // The peers will tell it all again.
    spdlog::warn("ignoring {}: {}", file.string(), damage.what());
  }
}

}  // namespace aques::agents

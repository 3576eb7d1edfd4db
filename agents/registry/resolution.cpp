#include "agents/registry/resolution.hpp"

#include <algorithm>
#include <format>

#include "sql/error.hpp"

namespace aques::agents {
namespace {

using sql::Listed;
using sql::Mention;

const TableList& list_of(const Namespace& names, const Holding& holding) {
  static const TableList unknown;
  const auto found = names.lists.find(holding.address);
  return found == names.lists.end() ? unknown : found->second;
}

std::vector<Listed> matches_in(const Namespace& names, const Holding& holding, Mention mention, bool is_named) {
  if (is_named) mention.parts[0] = holding.address;
  std::vector<Listed> matches;
  sql::add_matches(mention, list_of(names, holding).tables, matches);
  std::erase_if(matches, [&](const Listed& match) {
    const bool is_by_schema = mention.parts.size() == 2 && sql::same_name(mention.parts[0], match.name.schema);
    return (!is_named && mention.parts.size() > 1 && !is_by_schema) ||
           !names.routes.admits(names.principal, holding, match.name);
  });
  return matches;
}

/// Chooses under the names that an error should show.
sql::TableName choose(const Namespace& names, const Mention& mention, std::vector<Listed> matches) {
  if (matches.size() == 1) return matches[0].name;
  std::map<std::string, std::string> addresses;
  for (Listed& match : matches) {
    const std::string& shown = Routes::short_name(*names.routes.find(match.name.source), names.visible);
    addresses[shown] = std::exchange(match.name.source, shown);
  }
  sql::TableName chosen = sql::choose(mention, std::move(matches)).name;
  chosen.source = addresses.at(chosen.source);
  return chosen;
}

/// Why a source that has never been listed is not.
std::optional<Failure> blindness(const Namespace& names, const Holding& holding) {
  const TableList& list = list_of(names, holding);
  if (!list.tables.empty()) return {};
  return holding.is_lost() && !list.is_known ? Failure(lost_text(holding)) : list.failure;
}

[[noreturn]] void report_missing(const Namespace& names, const Mention& mention,
                                 const std::vector<const Holding*>& searched) {
  std::vector<Listed> known;
  for (const Holding* holding : names.visible) {
    const std::string& shown = Routes::short_name(*holding, names.visible);
    for (Listed& listed : names.tables_of(*holding)) known.push_back({{shown, listed.name.schema, listed.name.table}});
  }
  const std::string missing = "table \"" + sql::spelling(mention) + "\" does not exist";
  if (const auto nearest = sql::nearest(mention, known)) {
    throw sql::Error(missing, "did you mean " + sql::written(*nearest) + "?", mention.position);
  }
  for (const Holding* holding : searched) {  // The table may well be there.
    if (const auto failure = blindness(names, *holding)) throw Failure(*failure);
  }
  const auto silent = names.routes.silent_peers();
  if (!silent.empty() && names.principal.kind == Principal::Kind::administrator) {
    throw sql::Error(std::format("table \"{}\" is unknown, and peer \"{}\" is down", sql::spelling(mention), silent[0]),
                     "`aques status` shows the links", mention.position);
  }
  throw sql::Error(missing, "SHOW TABLES lists those that do", mention.position);
}

}  // namespace

std::string lost_text(const Holding& holding) {
  const Holding::Way& way = holding.ways[0];
  if (way.offer.path.size() == 1)
    return std::format("peer \"{}\", which has source \"{}\", is down", holding.owner, holding.alias);
  return std::format("node \"{}\", which has source \"{}\", cannot be reached through peer \"{}\"", holding.owner,
                     holding.alias, way.peer);
}

std::vector<const Holding*> Namespace::called(const std::string& name) const {
  std::vector<const Holding*> found;
  const std::string& self = routes.settings().self.name;
  for (const Holding* holding : visible) {
    if (holding->own && (sql::same_name(name, holding->address) || sql::same_name(name, holding->address + "@" + self)))
      return {holding};
    if (holding->is_called(name)) found.push_back(holding);
  }
  const auto is_own = [](const Holding* holding) { return holding->own.has_value(); };
  if (std::ranges::any_of(found, is_own)) std::erase_if(found, std::not_fn(is_own));
  return found;
}

std::vector<const Holding*> Namespace::concerned_by(const Mention& mention) const {
  if (mention.parts.empty() || mention.parts.size() > 3) throw Failure("a table's name has one to three parts");
  auto found = mention.parts.size() == 1 ? std::vector<const Holding*>() : called(mention.parts[0]);
  if (found.empty()) return visible;
  if ((found.size() == 1 && found[0]->own) || mention.parts.size() == 3) return found;
  for (const Holding* holding : visible) {  // It may be a schema here, which a peer's source must not hide.
    if (holding->own && !std::ranges::contains(found, holding)) found.push_back(holding);
  }
  return found;
}

std::vector<Listed> Namespace::tables_of(const Holding& holding) const {
  std::vector<Listed> tables = list_of(*this, holding).tables;
  std::erase_if(tables, [&](const Listed& listed) { return !routes.admits(principal, holding, listed.name); });
  return tables;
}

sql::TableName Namespace::resolve(const Mention& mention) const {
  const auto named = mention.parts.size() == 1 ? std::vector<const Holding*>() : called(mention.parts[0]);
  const auto searched = concerned_by(mention);
  std::vector<Listed> matches;
  for (const Holding* holding : searched) {
    std::ranges::move(matches_in(*this, *holding, mention, std::ranges::contains(named, holding)),
                      std::back_inserter(matches));
  }
  const auto is_own = [](const Listed& match) { return match.node.empty(); };
  if (!named.empty() && std::ranges::any_of(matches, is_own)) std::erase_if(matches, std::not_fn(is_own));

  for (const Holding* holding : named.empty() ? searched : named) {
    const auto failure = blindness(*this, *holding);
    if (!failure) continue;
    if (!named.empty()) throw Failure(*failure);
    if (holding->own && !matches.empty() && mention.parts.size() == 1) {
      sql::TableName other = choose(*this, mention, matches);
      other.source = Routes::short_name(*routes.find(other.source), visible);
      throw Failure(failure->what(), "it may have a table \"" + mention.parts[0] + "\" too; to read the other, write " +
                                         sql::written(other));
    }
  }
  if (!matches.empty()) return choose(*this, mention, std::move(matches));
  // After `-s sales=q3.csv`, people write `FROM sales`.
  if (const auto sources = called(sql::spelling(mention));
      sources.size() == 1 && sources[0]->alias == sources[0]->source) {
    if (const auto tables = tables_of(*sources[0]); tables.size() == 1) return tables[0].name;
  }
  report_missing(*this, mention, named.empty() ? searched : named);
}

}  // namespace aques::agents

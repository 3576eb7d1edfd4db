#include "agents/gui/http/sites.hpp"

#include <nlohmann/json.hpp>

#include "facilitator/status.hpp"
#include "protocols/catalog.hpp"

namespace aques::http {
namespace {

using nlohmann::json;
using namespace protocols;

class Sites {
 public:
  explicit Sites(const std::string& here) : here_(here) { add(here, nullptr); }

  /// The site at the end of `path`. Those on the way there are added too.
  json& at(const std::vector<std::string>& path) {
    std::string name = here_;
    for (const auto& next : path) add(next, std::exchange(name, next));
    return sites_[positions_.at(name)];
  }
  bool has(const std::string& name) const { return positions_.contains(name); }
  const json& all() const { return sites_; }

 private:
  void add(const std::string& name, const json& via) {
    if (!positions_.emplace(name, sites_.size()).second) return;
    sites_.push_back({{"name", name}, {"via", via}, {"up", true}, {"sources", json::array()}});
  }

  std::string here_;
  json sites_ = json::array();
  std::map<std::string, size_t> positions_;
};

}  // namespace

Response list_sites(const Caller& caller) {
  const LookUp order{.lists = true, .afresh = caller.request.number("afresh", 0, 1) == 1, .tolerant = true};
  const auto found = caller.ask(registry_agent, look_up_protocol, ask_all, order).content<Found>();
  const auto atlas = caller.ask(registry_agent, atlas_protocol, ask_one).content<Atlas>();
  const auto links = caller.ask(facilitator_name, links_protocol, ask_all).content<std::vector<LinkStatus>>();

  std::map<std::string, std::vector<json>> tables;
  for (const auto& listed : found.listing) {
    const auto& [source, schema, table] = listed.name;
    tables[source].push_back({{"source", source}, {"schema", schema}, {"name", table}});
  }
  Sites sites(atlas.node);
  for (const auto& source : atlas.sources) {
    json entry{{"name", source.name}, {"kind", source.kind}, {"tables", tables[source.name]}};
    if (!source.trouble.empty()) entry["error"] = source.trouble;
    sites.at(source.path)["sources"].push_back(std::move(entry));
  }
  // A user knows a peer only by a source that it leads to. Its traffic would tell of others' queries.
  for (const auto& link : links) {
    if (!caller.is_administrator() && !sites.has(link.node)) continue;
    json& site = sites.at({link.node});
    site["up"] = link.up;
    if (!caller.is_administrator()) continue;
    site.update({{"address", link.address},
                 {"reason", link.reason},
                 {"bytes_sent", link.bytes_sent},
                 {"bytes_received", link.bytes_received},
                 {"round_trip_milliseconds", link.round_trip_seconds * 1000}});
  }
  return json_response({{"sites", sites.all()}});
}

Response describe_table(const Caller& caller) {
  const Request& request = caller.request;
  sql::Mention mention{{request.text("source"), request.text("schema"), request.text("name")}};
  if (mention.parts[0].empty() || mention.parts[2].empty()) throw Failure(R"(give the table's "source" and "name")");
  std::erase(mention.parts, "");
  const auto found =
      caller.ask(registry_agent, look_up_protocol, ask_all, LookUp{.mentions = {mention}}).content<Found>();
  json columns = json::array();
  for (const auto& column : found.tables.at(0).columns) {
    columns.push_back({{"name", column.name}, {"type", column.type}, {"nullable", column.nullable}});
  }
  return json_response({{"columns", columns}});
}

}  // namespace aques::http

#include "tests/network/network.hpp"

#include <format>
#include <set>

#include "tests/support/database_files.hpp"

namespace aques::testing {
namespace {

constexpr int peer_port_offset = 2;

void add_behind(const TestNode& node, const TestNode& peer, const test::Relay& relay) {
  std::string id = output_of({"id", peer.folder()});
  const size_t address = id.find('@') + 1;
  output_of({"peer", "add", node.folder(), id.replace(address, id.find('/') - address, relay.address())});
}

}  // namespace

Cable::Cable(const TestNode& one, const TestNode& other, double bytes_per_second)
    : to_one_(one.port() + peer_port_offset, bytes_per_second),
      to_other_(other.port() + peer_port_offset, bytes_per_second) {
  add_behind(one, other, to_other_);
  add_behind(other, one, to_one_);
}

void Cable::each(void (test::Relay::*change)()) {
  (to_one_.*change)();
  (to_other_.*change)();
}

std::string sqlite_file(const TempFolder& folder, const std::string& name, const std::string& sql) {
  const std::string path = folder.path() / (name + ".sqlite");
  run_sqlite(path, sql);
  return path;
}

std::string rows_sql(const std::string& table, const std::string& columns, int first, int end) {
  return std::format(
      "WITH RECURSIVE n(i) AS (SELECT {} UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {}) "
      "INSERT INTO {} SELECT {} FROM n; ANALYZE;",
      first, end, table, columns);
}

std::string nodes_in(const nlohmann::json& plan) {
  std::set<std::string> nodes;
  for (const auto& fragment : plan["fragments"])
    nodes.insert(fragment["node"].is_null() ? "." : fragment["node"].get<std::string>());
  std::string text;
  for (const auto& node : nodes) text += (text.empty() ? "" : " ") + node;
  return text;
}

}  // namespace aques::testing

#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {

/// A PostgreSQL database of a test's own.
struct Database {
  explicit Database(const std::string& setup) { run(setup); }
  std::string run(const std::string& sql) const { return postgres().execute(name, sql); }
  std::string url() const { return postgres().url(name); }

  std::string name = postgres().new_database();
};

/// What EXPLAIN says of `sql`, after running it unless told not to.
inline nlohmann::json explained(const TestNode& node, const std::string& sql, bool analyze = true) {
  const std::string options = analyze ? "(ANALYZE, FORMAT json) " : "(FORMAT json) ";
  return nlohmann::json::parse(output_of({"query", "--node", node.folder(), "EXPLAIN " + options + sql}));
}

/// The first fragment of `plan` that reads `source`.
inline nlohmann::json fragment_at(const nlohmann::json& plan, const std::string& source) {
  for (const auto& fragment : plan["fragments"]) {
    if (fragment["sources"][0] == source) return fragment;
  }
  throw std::runtime_error("no fragment reads " + source + " in " + plan.dump());
}

}  // namespace aques::testing

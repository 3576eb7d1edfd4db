#pragma once

#include "router/plug_in.hpp"
#include "sql/engine.hpp"

namespace aques::agents {

struct ParserSettings {
  std::string node;        ///< This node's name.
  bool has_store = false;  ///< Whether it can have tables of its own.
};

/// The agent that checks a query's syntax, names, types and access.
PlugIn make_parser(const sql::Engine& engine, const ParserSettings& settings);

/// Every table that it runs.
std::vector<Protocol> parser_tables();

}  // namespace aques::agents

#pragma once

#include "sql/engine.hpp"

namespace duckdb {
struct DBConfig;
}

namespace aques::sql {

/// Keeps a DuckDB instance within `limits`, and from extensions, settings and every file but those that it spills.
void sandbox(duckdb::DBConfig& config, const EngineSettings& limits);

}  // namespace aques::sql

#include "sql/engine.hpp"

#include <duckdb/main/config.hpp>
#include <duckdb/main/database.hpp>

#include "sql/sandbox.hpp"
#include "sql/workspace.hpp"

namespace aques::sql {
namespace {

std::shared_ptr<duckdb::DuckDB> open(const EngineSettings& settings) {
  duckdb::DBConfig config;
  auto& options = config.options;
  sandbox(config, settings);
  // The instance holds no data, so an internal error in one query need not end all later ones.
  options.disable_database_invalidation = true;
  // These make plans harder to write as SQL, or trust statistics. The executor runs some of them on the root.
  using enum duckdb::OptimizerType;
  options.disabled_optimizers = {REGEX_RANGE,
                                 IN_CLAUSE,
                                 JOIN_ORDER,
                                 COMMON_SUBEXPRESSIONS,
                                 COLUMN_LIFETIME,
                                 BUILD_SIDE_PROBE_SIDE,
                                 SAMPLING_PUSHDOWN,
                                 LATE_MATERIALIZATION,
                                 STATISTICS_PROPAGATION,
                                 COMPRESSED_MATERIALIZATION,
                                 JOIN_FILTER_PUSHDOWN,
                                 REORDER_FILTER};
  auto database = std::make_shared<duckdb::DuckDB>(nullptr, &config);
  register_functions(*database);
  return database;
}

}  // namespace

Engine::Engine(const EngineSettings& settings) : database_(std::async(std::launch::async, open, settings)) {}

}  // namespace aques::sql

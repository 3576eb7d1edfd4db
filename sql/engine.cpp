#include "sql/engine.hpp"

#include <duckdb/main/config.hpp>
#include <duckdb/main/database.hpp>

#include "sql/workspace.hpp"

namespace aques::sql {
namespace {

std::shared_ptr<duckdb::DuckDB> open(const EngineSettings& settings) {
  duckdb::DBConfig config;
  auto& options = config.options;
  options.enable_external_access = false;
  options.autoload_known_extensions = false;
  options.autoinstall_known_extensions = false;
  options.lock_configuration = true;
  options.use_temporary_directory = !settings.spill_folder.empty();
  options.temporary_directory = settings.spill_folder.string();
  if (options.use_temporary_directory) options.allowed_directories.insert(options.temporary_directory + "/");
  if (settings.memory_limit_bytes != 0) options.maximum_memory = settings.memory_limit_bytes;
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

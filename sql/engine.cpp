#include "sql/engine.hpp"

#include <duckdb/main/config.hpp>
#include <duckdb/main/database.hpp>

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
  if (settings.memory_limit_bytes != 0) options.maximum_memory = settings.memory_limit_bytes;
  return std::make_shared<duckdb::DuckDB>(nullptr, &config);
}

}  // namespace

Engine::Engine(const EngineSettings& settings) : database_(std::async(std::launch::async, open, settings)) {}

}  // namespace aques::sql

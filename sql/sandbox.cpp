#include "sql/sandbox.hpp"

#include <duckdb/main/config.hpp>
#include <duckdb/main/database.hpp>

namespace aques::sql {

void sandbox(duckdb::DBConfig& config, const EngineSettings& limits) {
  auto& options = config.options;
  options.enable_external_access = false;
  options.autoload_known_extensions = false;
  options.autoinstall_known_extensions = false;
  options.lock_configuration = true;
  options.use_temporary_directory = !limits.spill_folder.empty();
  options.temporary_directory = limits.spill_folder.string();
  if (options.use_temporary_directory) options.allowed_directories.insert(options.temporary_directory + "/");
  if (limits.memory_limit_bytes != 0) options.maximum_memory = limits.memory_limit_bytes;
  if (limits.host) config.buffer_pool = limits.host->database().instance->config.buffer_pool;
}

}  // namespace aques::sql

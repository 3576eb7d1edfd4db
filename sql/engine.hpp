#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <memory>

namespace duckdb {
class DuckDB;
}

namespace aques::sql {

class Engine;

struct EngineSettings {
  uint64_t memory_limit_bytes = 0;     ///< Past it, queries spill to disk. 0 for DuckDB's default.
  std::filesystem::path spill_folder;  ///< Made when first needed.
  const Engine* host = nullptr;        ///< If set, the instance takes its memory out of that one's limit.
};

/// The DuckDB instance that binds, optimizes and runs users' SQL. It holds no data and can open no file:
/// rows reach it only as pages.
class Engine {
 public:
  /// Starts opening the instance, which takes longer than all the rest of a node's start.
  explicit Engine(const EngineSettings& settings);

  /// Waits until the instance is open.
  duckdb::DuckDB& database() const { return *database_.get(); }

 private:
  std::shared_future<std::shared_ptr<duckdb::DuckDB>> database_;
};

}  // namespace aques::sql

#pragma once

#include <filesystem>
#include <memory>

#include "sources/source.hpp"
#include "sql/execute/input.hpp"
#include "sql/plan.hpp"

namespace aques::sources {

/// The source that holds a node's own tables and views, in a DuckDB file. It is the only one that takes writes.
class Store : public Source {
 public:
  /// Makes the change whole or not at all, and returns how many rows it wrote. `rows` are all those of its query.
  virtual uint64_t write(const sql::Write& write, sql::Input& rows, const std::stop_token& stop) = 0;
};

/// The store in `folder`, which is made by the first write.
std::unique_ptr<Store> make_store(const std::filesystem::path& folder, const sql::EngineSettings& limits);

}  // namespace aques::sources

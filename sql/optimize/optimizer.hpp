#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "sql/engine.hpp"
#include "sql/plan.hpp"

namespace aques::sql {

/// Row counts seen in earlier queries.
struct Experience {
  struct Count {
    double rows = 0;
    double catalog_rows = 0;  ///< What the catalog said then. Once it says something else, it knows better.
  };
  std::map<std::string, Count> tables;      ///< By `TableName::text()`.
  std::map<std::string, double> fragments;  ///< By `Fragment::signature`, as if no keys had restricted them.
};

/// Turns bound queries into plans, and remembers how it cut each shape of query. May be used from many threads.
class Optimizer {
 public:
  static constexpr size_t max_cache_bytes = size_t{16} << 20;

  explicit Optimizer(const Engine& engine) : engine_(engine) {}

  Plan plan(BoundQuery query, const Experience& experience, bool pushdown);

 private:
  struct Entry {
    std::string shape;
    std::shared_ptr<const Plan> plan;
  };
  std::shared_ptr<const Plan> cached(const std::string& shape);
  void remember(std::string shape, const Plan& plan);

  const Engine& engine_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_shape_;
  size_t cache_bytes_ = 0;
};

}  // namespace aques::sql

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "sql/engine.hpp"
#include "sql/pages/columns.hpp"

namespace aques::sql {

/// Turns a result's pages into JSON arrays of objects, for agents that do not read pages.
class JsonRows {
 public:
  JsonRows(const Engine& engine, const ResultColumns& columns);
  ~JsonRows();

  /// The rows that `page` completes: `[]` if it holds only part of a large one.
  std::string convert(std::string_view page);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace aques::sql

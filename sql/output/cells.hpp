#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "sql/pages/columns.hpp"

namespace aques::sql {

/// Turns a result's pages into rows of values as DuckDB spells them.
class Cells {
 public:
  /// Each value is nothing for NULL, and is valid only during the call.
  using RowSink = std::function<void(std::span<const std::optional<std::string_view>> row)>;

  explicit Cells(const ResultColumns& columns);
  ~Cells();

  /// Passes on the rows that `page` completes.
  void add(std::string_view page, const RowSink& sink);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace aques::sql

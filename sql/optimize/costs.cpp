#include <algorithm>

#include "sql/optimize/cut.hpp"

namespace aques::sql {
namespace {

// In microseconds.
constexpr double byte_cost = 0.02;
constexpr double value_overhead_bytes = 4;
constexpr double operator_row_cost = 0.1;

/// The cost of finding the rows of `get` that pass `filter`, which may be missing.
double scan_cost(Planning& planning, LogicalGet& get, LogicalOperator* filter, const Dialect& dialect) {
  const Table& table = planning.workspace.tables()[*Workspace::scanned(get)];
  double cost = Estimator::rows(table) * dialect.scan_row_cost;
  if (!filter) return cost;
  for (const auto& predicate : filter->expressions) {
    bool is_indexed = false;
    size_t columns = 0;
    for_each_column(*predicate, [&](const auto& column) {
      const size_t position = get.GetColumnIds()[column.binding.column_index].GetPrimaryIndex();
      is_indexed = std::ranges::any_of(table.indexes, [&](const auto& index) { return index.at(0) == position; });
      ++columns;
    });
    if (!is_indexed || columns != 1) continue;
    cost = std::min(cost,
                    Estimator::rows(table) * planning.estimator.selectivity({predicate.get()}) * dialect.lookup_cost);
  }
  return cost;
}

}  // namespace

Estimate estimate_cost(Planning& planning, LogicalOperator& op, const Site& site, const Piece& piece) {
  const Dialect& dialect = *site.dialect;
  Estimate estimate{.rows = planning.estimator.rows(op),
                    .row_cost = dialect.send_row_cost,
                    .lookup_cost = dialect.lookup_cost,
                    .key_cost = dialect.key_cost,
                    .max_keys = static_cast<double>(dialect.max_keys),
                    .tables = piece.scans.size(),
                    .node = site.node,
                    .audience = {.everyone = true}};
  for (const auto& column : piece.outputs) {
    estimate.row_bytes += planning.estimator.facts(column).width_bytes + value_overhead_bytes;
  }
  estimate.row_cost += estimate.row_bytes * byte_cost;
  const std::function<void(LogicalOperator&, LogicalOperator*)> add = [&](LogicalOperator& part,
                                                                          LogicalOperator* filter) {
    if (const auto position = Workspace::scanned(part)) {
      estimate.scan_cost += scan_cost(planning, part.Cast<LogicalGet>(), filter, dialect);
      const Table& table = planning.workspace.tables()[*position];
      estimate.audience.narrow_to(table.audience);
      estimate.is_relayed = estimate.is_relayed || table.is_relayed;
    }
    const bool is_light = part.type == Op::LOGICAL_FILTER || part.type == Op::LOGICAL_PROJECTION;
    for (auto& child : part.children) {
      add(*child, part.type == Op::LOGICAL_FILTER ? &part : nullptr);
      if (!is_light) estimate.work_cost += planning.estimator.rows(*child) * operator_row_cost;
    }
  };
  add(op, nullptr);
  return estimate;
}

}  // namespace aques::sql

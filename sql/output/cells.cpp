#include "sql/output/cells.hpp"

#include <vector>

#include "sql/output/caster.hpp"
#include "sql/pages/page.hpp"
#include "sql/types.hpp"

namespace aques::sql {

struct Cells::State {
  explicit State(const ResultColumns& columns) : caster(columns) {}

  Caster caster;
  PageReader pages;
  duckdb::DataChunk chunk;
};

Cells::Cells(const ResultColumns& columns) : state_(std::make_unique<State>(columns)) {
  state_->chunk.Initialize(duckdb::Allocator::DefaultAllocator(), parse_types(columns));
}

Cells::~Cells() = default;

void Cells::add(std::string_view page, const RowSink& sink) {
  state_->pages.add(page);
  std::vector<std::optional<std::string_view>> values;
  while (state_->pages.read(state_->chunk)) {
    const auto columns = state_->caster.text(state_->chunk);
    for (size_t row = 0; row < state_->chunk.size(); ++row) {
      values.clear();
      for (const auto& column : columns)
        values.push_back(column.is_null(row) ? std::nullopt : std::optional(column[row]));
      sink(values);
    }
  }
}

}  // namespace aques::sql

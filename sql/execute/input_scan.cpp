#include "sql/execute/input_scan.hpp"

#include <duckdb/execution/physical_operator.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/parallel/interrupt.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>

namespace aques::sql {
namespace {

/// As in DuckDB's own tables, so that order-dependent aggregates over a small input see its rows in order.
constexpr idx_t rows_per_thread = 122'880;

class PhysicalInput : public PhysicalOperator {
 public:
  PhysicalInput(PhysicalPlan& plan, vector<LogicalType> types, idx_t rows, std::shared_ptr<Input> input)
      : PhysicalOperator(plan, PhysicalOperatorType::EXTENSION, std::move(types), rows), input_(std::move(input)) {}

  bool IsSource() const override { return true; }
  bool ParallelSource() const override { return true; }

  unique_ptr<GlobalSourceState> GetGlobalSourceState(ClientContext& /*context*/) const override {
    return make_uniq<Shared>(estimated_cardinality / rows_per_thread + 1);
  }

  unique_ptr<LocalSourceState> GetLocalSourceState(ExecutionContext& /*context*/,
                                                   GlobalSourceState& /*shared*/) const override {
    return make_uniq<Local>();
  }

  SourceResultType GetData(ExecutionContext& /*context*/, DataChunk& chunk, OperatorSourceInput& state) const override {
    PageReader& reader = state.local_state.Cast<Local>().reader;
    while (!reader.read(chunk)) {
      std::string batches;
      const auto taken = input_->take(batches, [task = state.interrupt_state] { task.Callback(); });
      if (taken == Input::Taken::end) return SourceResultType::FINISHED;
      if (taken == Input::Taken::nothing_yet) return SourceResultType::BLOCKED;
      reader.reset(std::move(batches));
    }
    return SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  struct Shared : GlobalSourceState {
    explicit Shared(idx_t threads) : threads(threads) {}
    idx_t MaxThreads() override { return threads; }
    idx_t threads;
  };
  struct Local : LocalSourceState {
    PageReader reader;
  };

  std::shared_ptr<Input> input_;
};

class LogicalInput : public LogicalExtensionOperator {
 public:
  LogicalInput(LogicalGet& get, std::shared_ptr<Input> input, idx_t rows)
      : index_(get.table_index), columns_(get.returned_types), input_(std::move(input)) {
    SetEstimatedCardinality(rows);
  }

  vector<ColumnBinding> GetColumnBindings() override { return GenerateColumnBindings(index_, columns_.size()); }
  vector<idx_t> GetTableIndex() const override { return {index_}; }
  bool SupportSerialization() const override { return false; }

  PhysicalOperator& CreatePlan(ClientContext& /*context*/, PhysicalPlanGenerator& planner) override {
    return planner.Make<PhysicalInput>(columns_, estimated_cardinality, input_);
  }

 protected:
  void ResolveTypes() override { types = columns_; }

 private:
  idx_t index_;
  vector<LogicalType> columns_;
  std::shared_ptr<Input> input_;
};

}  // namespace

Node scan_input(LogicalGet& get, std::shared_ptr<Input> input, idx_t expected_rows) {
  return make_uniq<LogicalInput>(get, std::move(input), expected_rows);
}

}  // namespace aques::sql

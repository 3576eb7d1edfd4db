#include "sql/execute/root.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/pending_query_result.hpp>
#include <duckdb/main/stream_query_result.hpp>
#include <duckdb/optimizer/build_probe_side_optimizer.hpp>
#include <duckdb/optimizer/column_lifetime_analyzer.hpp>
#include <duckdb/optimizer/cse_optimizer.hpp>
#include <duckdb/optimizer/in_clause_rewriter.hpp>
#include <duckdb/optimizer/join_order/join_order_optimizer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/parser/statement/logical_plan_statement.hpp>
#include <duckdb/planner/binder.hpp>

#include <condition_variable>
#include <thread>

#include "sql/error.hpp"
#include "sql/execute/input_scan.hpp"
#include "sql/query_guard.hpp"
#include "sql/repairs.hpp"
#include "sql/workspace.hpp"

namespace aques::sql {
namespace {

using namespace std::chrono_literals;

/// Lets a thread sleep until another rings or the query stops.
class Bell {
 public:
  void ring() {
    const std::scoped_lock lock(mutex_);
    has_rung_ = true;
    changed_.notify_one();
  }
  void wait(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return std::exchange(has_rung_, false); })) throw Error("cancelled");
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool has_rung_ = false;
};

uint64_t pass_on(Input& input, const PageSink& sink, const std::stop_token& stop) {
  const auto bell = std::make_shared<Bell>();
  for (std::string batches;;) {
    switch (input.take(batches, [bell] { bell->ring(); })) {
      case Input::Taken::rows: send_as_pages(std::exchange(batches, {}), sink); break;
      case Input::Taken::nothing_yet: bell->wait(stop); break;
      case Input::Taken::end: return input.rows();
    }
  }
}

/// What the root's scans read, as tables, with their real sizes where those are known by now.
std::vector<Table> as_tables(const Plan& plan, const std::vector<std::shared_ptr<Input>>& inputs) {
  std::vector<Table> tables;
  for (const size_t i : plan.reads) {
    Table& table = tables.emplace_back();
    const auto seen = static_cast<double>(inputs[i]->rows());
    table.rows = inputs[i]->is_finished() ? seen : std::max(2 * seen, plan.schedule.steps[i].rows);
    const Fragment& fragment = plan.fragments[i];
    for (size_t column = 0; column < fragment.columns.size(); ++column) {
      table.columns.push_back({.name = fragment.columns[column].name,
                               .type = fragment.columns[column].type,
                               .distinct = std::min(fragment.distinct[column], table.rows)});
    }
  }
  return tables;
}

/// The fragments that several scans read, or that a recursive CTE reads in each round.
std::set<size_t> reread_fragments(LogicalOperator& tree, const Plan& plan) {
  std::set<size_t> seen;
  std::set<size_t> reread;
  for (const size_t fragment : plan.reads) {
    if (!seen.insert(fragment).second) reread.insert(fragment);
  }
  for_each_operator(tree, [&](LogicalOperator& op) {
    if (op.type != Op::LOGICAL_RECURSIVE_CTE) return;
    for_each_operator(*op.children[1], [&](const LogicalOperator& part) {
      if (const auto position = Workspace::scanned(part)) reread.insert(plan.reads[*position]);
    });
  });
  return reread;
}

/// An input can be read only once, so one that is read again is first stored as a CTE.
void store_reread_inputs(Node& tree, const Plan& plan, Binder& binder) {
  constexpr auto always = CTEMaterialize::CTE_MATERIALIZE_ALWAYS;
  for (const size_t fragment : reread_fragments(*tree, plan)) {
    const idx_t index = binder.GenerateTableIndex();
    Node scan;
    rewrite_upward(tree, [&](Node& op) {
      const auto position = Workspace::scanned(*op);
      if (!position || plan.reads[*position] != fragment) return;
      const auto& get = op->Cast<LogicalGet>();
      scan = std::exchange(op, make_uniq<LogicalCTERef>(get.table_index, index, get.returned_types, get.names, always));
    });
    scan->Cast<LogicalGet>().table_index = binder.GenerateTableIndex();
    tree = make_uniq<LogicalMaterializedCTE>("input", index, plan.fragments[fragment].columns.size(), std::move(scan),
                                             std::move(tree), always);
  }
}

/// The passes of DuckDB's optimizer that would have hindered the cut, and that gain from real row counts.
void tune(Node& tree, ClientContext& context, Binder& binder) {
  duckdb::Optimizer optimizer(binder, context);
  tree->ResolveOperatorTypes();
  tree = InClauseRewriter(context, optimizer).Rewrite(std::move(tree));
  tree = JoinOrderOptimizer(context).Optimize(std::move(tree));
  CommonSubExpressionOptimizer(binder).VisitOperator(*tree);
  ColumnLifetimeAnalyzer(optimizer, *tree, true).VisitOperator(*tree);
  BuildProbeSideOptimizer(context, *tree).VisitOperator(*tree);
  repair_plan(*tree, context);
  ColumnLifetimeAnalyzer(optimizer, *tree, true).VisitOperator(*tree);
}

/// The top of a plan that is to run as it is. With its optimizer switched off instead, DuckDB would also fall back to
/// its naive operators, which take quadratic time over a window.
struct Tuned : LogicalProjection {
  using LogicalProjection::LogicalProjection;
  bool RequireOptimizer() const override { return false; }
};

/// Calls `step` until it gives `true`. It gives nothing while this thread has no work: DuckDB would spin then, and
/// tells no one when that changes, so we look again after pauses that grow with the wait.
template <class Step>
void drive(const std::stop_token& stop, Step step) {
  constexpr auto shortest_pause = 20us;
  constexpr auto longest_pause = 10'000us;
  for (auto waited = 0us;;) {
    if (stop.stop_requested()) throw Error("cancelled");
    const std::optional<bool> is_done = step();
    if (is_done.value_or(false)) return;
    const auto pause = std::clamp<std::chrono::microseconds>(waited / 8, shortest_pause, longest_pause);
    waited = is_done ? 0us : waited + pause;
    if (!is_done) std::this_thread::sleep_for(pause);
  }
}

uint64_t stream(ClientContext& context, Node tree, const PageSink& sink, const std::stop_token& stop) {
  const std::stop_callback interrupt(stop, [&] { context.Interrupt(); });
  const QueryGuard guard(context);
  const auto pending = context.PendingQuery(make_uniq<LogicalPlanStatement>(std::move(tree)), true);
  if (pending->HasError()) pending->ThrowError();
  drive(stop, [&]() -> std::optional<bool> {
    const auto state = pending->ExecuteTask();
    if (state == PendingExecutionResult::BLOCKED || state == PendingExecutionResult::NO_TASKS_AVAILABLE) return {};
    return state != PendingExecutionResult::RESULT_NOT_READY;
  });
  if (pending->HasError()) pending->ThrowError();

  const auto result = pending->Execute();
  PageWriter writer(sink);
  while (!result->HasError()) {
    drive(stop, [&]() -> std::optional<bool> {
      if (result->type != QueryResultType::STREAM_RESULT) return true;
      const auto state = result->Cast<StreamQueryResult>().ExecuteTask();
      if (state == StreamExecutionResult::BLOCKED || state == StreamExecutionResult::NO_TASKS_AVAILABLE) return {};
      return state != StreamExecutionResult::CHUNK_NOT_READY;
    });
    const auto chunk = result->HasError() ? nullptr : result->Fetch();
    if (!chunk) break;
    writer.write(*chunk);
  }
  if (result->HasError()) result->ThrowError();
  if (stop.stop_requested()) throw Error("cancelled");
  writer.flush();
  return writer.rows();
}

}  // namespace

uint64_t run_root(const Engine& engine, const Plan& plan, const std::vector<std::shared_ptr<Input>>& inputs,
                  const PageSink& sink, const std::stop_token& stop) {
  if (plan.root.empty()) return pass_on(*inputs.at(0), sink, stop);
  const Workspace workspace(engine, as_tables(plan, inputs), plan.time_zone);
  Node tree = workspace.load(plan.root);
  fill_parameters(*tree, load_values(plan.literals));
  const auto binder = workspace.binder_after(*tree);
  store_reread_inputs(tree, plan, *binder);
  tune(tree, workspace.context(), *binder);
  rewrite_upward(tree, [&](Node& op) {
    if (const auto position = Workspace::scanned(*op)) {
      const double rows = std::min(workspace.tables()[*position].rows, 1e15);
      op = scan_input(op->Cast<LogicalGet>(), inputs.at(plan.reads[*position]), static_cast<idx_t>(rows));
    }
  });
  Node top = make_uniq<Tuned>(binder->GenerateTableIndex(), column_refs(*tree));
  tree = over(std::move(top), std::move(tree));
  tree->ResolveOperatorTypes();
  workspace.context().config.enable_optimizer = true;
  return stream(workspace.context(), std::move(tree), sink, stop);
}

void send_text(const std::string& text, const PageSink& sink) {
  DataChunk chunk;
  chunk.Initialize(Allocator::DefaultAllocator(), {LogicalType::VARCHAR}, 1);
  chunk.SetValue(0, 0, Value(text));
  chunk.SetCardinality(1);
  PageWriter writer(sink);
  writer.write(chunk);
  writer.flush();
}

}  // namespace aques::sql

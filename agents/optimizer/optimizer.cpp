#include "agents/optimizer/optimizer.hpp"

#include <algorithm>

#include "protocols/failures.hpp"
#include "protocols/learn.hpp"
#include "protocols/optimize.hpp"
#include "sql/catalog/traits.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

class Optimizer {
 public:
  explicit Optimizer(const sql::Engine& engine) : planner_(engine) {}

  static void ask_learner(Dialog& dialog, const Message& message, Bound& bound) {
    bound = message.content<Bound>();
    std::vector<std::string> tables;
    tables.reserve(bound.query.tables.size());
    for (const auto& table : bound.query.tables) tables.push_back(table.name.text());
    dialog.ask(learner_agent, learn_protocol, ask_one, tables);
  }

  void plan(Dialog& dialog, const Message& message, Bound& bound) {
    work(dialog, [this, &bound, experience = message.content<sql::Experience>()](Worker& worker) {
      auto& [request, query, lenders] = bound;
      Planned planned{request, {}, std::move(query.write), std::ranges::any_of(query.tables, sql::hides_tables)};
      if (planned.is_guarded && query.mode != sql::Mode::rows)
        throw Failure("the plan would show the tables behind a view, which you may not see");
      // A peer's fragment runs where the peer has reserved its tables.
      const sql::Wishes wishes{request.pushdown, request.fewest_bytes, request.snapshot.empty(), lenders};
      planned.plans = sql::plan_placements(planner_, std::move(query), experience, wishes);
      worker.post(tell, planned);
    });
  }

  static void reply_plan(Dialog& dialog, const Message& plan) { dialog.send(tell, plan); }

 private:
  sql::Optimizer planner_;
};

}  // namespace

std::vector<Protocol> optimizer_tables() { return {optimize_answering<Optimizer>}; }

PlugIn make_optimizer(const sql::Engine& engine) { return {std::make_shared<Optimizer>(engine), optimizer_tables()}; }

}  // namespace aques::agents

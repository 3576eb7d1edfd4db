#include "agents/optimizer/optimizer.hpp"

#include "protocols/failures.hpp"
#include "protocols/learn.hpp"
#include "protocols/optimize.hpp"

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
      worker.post(tell,
                  Planned{bound.request, planner_.plan(std::move(bound.query), experience, bound.request.pushdown)});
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

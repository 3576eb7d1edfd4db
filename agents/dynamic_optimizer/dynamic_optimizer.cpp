#include "agents/dynamic_optimizer/dynamic_optimizer.hpp"

#include "protocols/optimize.hpp"

namespace aques::agents {
namespace {

struct DynamicOptimizer {
  static void replan(Dialog& dialog, const Message& message) {
    const auto [schedule, observed] = message.content<protocols::Replan>();
    dialog.send(tell, sql::choose_steps(schedule, observed));
  }
};

}  // namespace

std::vector<Protocol> dynamic_optimizer_tables() { return {protocols::replan_answering<DynamicOptimizer>}; }

PlugIn make_dynamic_optimizer() { return {std::make_shared<DynamicOptimizer>(), dynamic_optimizer_tables()}; }

}  // namespace aques::agents

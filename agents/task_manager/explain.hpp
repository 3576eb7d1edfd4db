#pragma once

#include <optional>
#include <string>

#include "agents/task_manager/run.hpp"

namespace aques::agents {

/// How a query went, for EXPLAIN ANALYZE.
struct Outcome {
  uint64_t rows = 0;
  Clock::duration time{};
};

/// The plan of `run` as text or JSON, with real figures if it has an `outcome`.
std::string explain(const Run& run, const std::optional<Outcome>& outcome);

/// The same as JSON, whatever the query asked for.
std::string explain_as_json(const Run& run, const Outcome& outcome);

}  // namespace aques::agents

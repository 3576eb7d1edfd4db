#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "sql/engine.hpp"
#include "sql/execute/input.hpp"
#include "sql/plan.hpp"

namespace aques::sql {

/// Runs the root fragment of `plan` on the rows of the others, which may still be coming. Sends the answer to `sink`
/// and returns how many rows it has. Throws if `stop` fires first.
uint64_t run_root(const Engine& engine, const Plan& plan, const std::vector<std::shared_ptr<Input>>& inputs,
                  const PageSink& sink, const std::stop_token& stop);

/// Sends a result of one text value.
void send_text(const std::string& text, const PageSink& sink);

}  // namespace aques::sql

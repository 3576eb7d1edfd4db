#pragma once

#include <optional>

#include "agents/task_manager/run.hpp"
#include "protocols/learn.hpp"

namespace aques::agents {

/// What the learner should know of a fragment that has finished, if it was not as expected.
std::optional<protocols::Lesson> lesson_from(const Run& run, size_t fragment);

}  // namespace aques::agents

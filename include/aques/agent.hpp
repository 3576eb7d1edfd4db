#pragma once

// All that an agent's author needs. docs/agents.md is the tutorial.

#include <nlohmann/json.hpp>

#include "dialog/dialog.hpp"
#include "facilitator/federation.hpp"
#include "facilitator/run.hpp"

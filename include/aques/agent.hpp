#pragma once

// All that an agent's author needs. docs/agents.md is the tutorial.

#include <nlohmann/json.hpp>

#include "dialog/dialog.hpp"
#include "dialog/relay.hpp"
#include "dialog/standard.hpp"
#include "facilitator/federation.hpp"
#include "facilitator/matchmaking.hpp"
#include "facilitator/run.hpp"

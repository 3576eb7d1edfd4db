#pragma once

// For testing agents without threads or a clock.

#include "aques/agent.hpp"
#include "facilitator/fixture.hpp"

#pragma once

#include "agents/keeper/result.hpp"

namespace aques::agents::keeping {

/// Posts the rows that `order` asks for, as a query's are posted: `reply`, a `tell` for each credit, and `eos`. It
/// waits for those that are not stored yet.
void post_rows(const Result& result, const protocols::Fetch& order, const Worker& worker);

}  // namespace aques::agents::keeping

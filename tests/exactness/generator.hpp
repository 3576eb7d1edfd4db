#pragma once

#include <cstdint>
#include <string>

namespace aques::testing {

struct Generated {
  std::string sql;
  bool is_ordered;  ///< Whether the order of its rows is part of the answer.
};

/// A query over the World's tables that has only one right answer. The same seed gives the same query.
Generated generate_query(uint64_t seed);

}  // namespace aques::testing

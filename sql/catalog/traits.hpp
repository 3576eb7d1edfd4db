#pragma once

#include <algorithm>

#include "sql/catalog/names.hpp"

namespace aques::sql {

inline bool is_same_column(const Column& left, const Column& right) {
  return same_name(left.name, right.name) && left.type == right.type;
}

/// Whether the asker may not see `table`, or something that stands behind it.
inline bool hides_tables(const Table& table) {
  return table.is_hidden || std::ranges::any_of(table.reads, hides_tables) ||
         std::ranges::any_of(table.replicas, hides_tables);
}

}  // namespace aques::sql

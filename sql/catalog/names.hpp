#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/catalog/table.hpp"

namespace aques::sql {

/// A table's name as a query spells it: one, two or three parts.
struct Mention {
  std::vector<std::string> parts;
  size_t position = 0;      ///< In the SQL text.
  bool is_replica = false;  ///< It is one of several, so it may be out of reach.
};

/// A table that a node knows of.
struct Listed {
  TableName name;
  std::string node;  ///< The one that has its source; empty for this one.
  auto operator<=>(const Listed&) const = default;
};

/// Whether two names are equal but for the case of their ASCII letters, as SQL compares them.
bool same_name(std::string_view left, std::string_view right);

/// Adds to `matches` those of `known` that `mention` could mean.
void add_matches(const Mention& mention, const std::vector<Listed>& known, std::vector<Listed>& matches);

/// The one of `matches`, which is not empty, that `mention` means. Throws an Error that lists them if it is unclear.
Listed choose(const Mention& mention, std::vector<Listed> matches);

/// The name in `known` that is most like `mention`, if any is close.
std::optional<TableName> nearest(const Mention& mention, const std::vector<Listed>& known);

/// `name` as it must be written in SQL.
std::string written(const TableName& name);

/// Makes `table` one that is read by asking peer `node` for it, as a table of `source`.
void read_through(Table& table, const std::string& node, const std::string& source);

/// The parts of `mention` joined by dots.
std::string spelling(const Mention& mention);

}  // namespace aques::sql

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sql/catalog/audience.hpp"

namespace aques::sql {

/// The source that holds a node's own tables and views.
inline constexpr const char* store_source = "local";

/// Names a table anywhere in the federation. Another node's source is `source@node` in full.
struct TableName {
  std::string source;
  std::string schema;  ///< Empty for the source's default schema, and where it has no schemas.
  std::string table;

  /// `source.table` or `source.schema.table`, unquoted.
  std::string text() const { return source + (schema.empty() ? "" : "." + schema) + "." + table; }
  auto operator<=>(const TableName&) const = default;
};

/// Which comparisons of the bare column with a value of its type match at least the rows that they match on
/// `Column::value`. They are sent beside the exact ones, so that the source can use its indexes.
enum class Narrowing : uint8_t { none, equality, order };

/// One column, as queries see it and as its source must be asked for it.
struct Column {
  std::string name;
  std::string type;  ///< A DuckDB type, such as `DECIMAL(15,2)`.
  bool nullable = true;

  /// Source SQL that gives the value with DuckDB's meaning, in the form that the source's reader decodes for `type`.
  /// `{0}` stands for the bare column. Empty where the bare column will do.
  std::string value;
  Narrowing narrowing = Narrowing::none;  ///< Matters only where `value` is set.
  bool opaque = false;                    ///< The source can return the value, but must not compute with it.

  // Statistics guide the choice of a plan and never its answer.
  double distinct = 0;  ///< 0 where unknown.
  double low = 0;       ///< With `high`, the range of a number, a date (days) or a timestamp (microseconds).
  double high = 0;      ///< Equal to `low` where unknown.
  double width_bytes = 0;
};

/// Another peer through which a table can be read.
struct Detour {
  std::string node;
  std::string source;  ///< What that peer calls the table's source.
};

/// What one name in a view meant when the view was made.
struct Pin {
  TableName name;
  std::vector<Column> columns;  ///< With these, a query that skips the table can be bound while it is out of reach.
};

/// One table's or view's description.
struct Table {
  TableName name;       ///< As `node` calls it.
  std::string node;     ///< The peer that is asked for its rows; empty for this node.
  std::string dialect;  ///< The name of the SQL dialect that its source speaks.
  std::string from;     ///< Source SQL that names it in a FROM clause.
  std::string version;  ///< Changes whenever anything here does, statistics aside.
  std::vector<Column> columns;
  std::vector<std::vector<size_t>> indexes;  ///< The positions of each index's key columns.
  double rows = -1;                          ///< An estimate; negative where unknown.
  uint64_t blocks = 0;  ///< Its size in the unit of `Dialect::part`; 0 where it cannot be read in parts.

  // Where it is, and for whom. The registry fills these in.
  std::string address;  ///< Its source's full name on this node.
  std::string owner;    ///< The node that has its source; empty for this one.
  Audience audience;
  bool is_borrowed = false;  ///< It was filled from a peer's source that may not be shared onward.
  bool is_relayed = false;   ///< What is sent to `node` about it goes on to other nodes.
  bool is_hidden = false;    ///< The asker may read it only through a view, and must learn nothing else of it.
  bool is_in_view = false;
  std::string trouble;  ///< Why it cannot be read now. Only a query that needs its rows fails.
  std::vector<Detour> detours;
  std::vector<Table> replicas;  ///< Other tables with the same rows.

  // Of one of this node's views.
  std::string view;          ///< Its CREATE VIEW statement.
  std::vector<Pin> pins;     ///< One for each name in it.
  std::vector<Table> reads;  ///< What each of `pins` is now.
};

/// The description of a table that a plan relies on.
struct TableVersion {
  TableName name;
  std::string version;
};

}  // namespace aques::sql

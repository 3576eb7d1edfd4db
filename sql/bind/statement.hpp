#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sql/catalog/names.hpp"
#include "sql/engine.hpp"
#include "sql/parameter.hpp"
#include "sql/plan.hpp"

namespace aques::sql {

/// The longest SQL text that a node takes.
inline constexpr size_t max_sql_bytes = size_t{8} << 20;

/// One parsed statement that is allowed to run: a query, SHOW TABLES, DESCRIBE, EXPLAIN of one of these, or a change
/// to the node's own tables and views.
class Statement {
 public:
  /// Throws Error for wrong syntax, and for what would change a source. `node` is this node's name.
  /// A write that `is_only_described` becomes a query that takes the same parameters.
  explicit Statement(const std::string& sql, const std::string& node = {}, bool is_only_described = false);
  ~Statement();

  /// The tables that it names, in order.
  const std::vector<Mention>& mentions() const;
  /// If it shows a list of tables, the source whose they are: empty for all.
  const std::optional<std::string>& listed_source() const;
  /// Whether it shows the catalog, which must then be read afresh.
  bool shows_catalog() const;
  bool writes() const;

  /// Checks names and types, given the table that each mention means and, if it lists them, all tables.
  BoundQuery bind(const Engine& engine, const std::vector<Table>& tables, const std::vector<Listed>& listing,
                  const std::string& time_zone = {}, const Parameters& parameters = {}) const;
  /// The same, to find only its columns and the types of its parameters, whose values are not read.
  Signature describe(const Engine& engine, const std::vector<Table>& tables, const std::vector<Listed>& listing,
                     const Parameters& parameters) const;

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

}  // namespace aques::sql

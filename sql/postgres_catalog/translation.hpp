#pragma once
// PostgreSQL's tools ask about tables in SQL, of pg_catalog and information_schema. Such a query is turned into one
// that any node can run: each catalog table becomes a WITH clause over facts, and the facts travel as parameters.

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/catalog/names.hpp"
#include "sql/postgres_wire/tokens.hpp"

namespace aques::sql::pg {

/// Where the facts come from. It shows one client only what that client may read.
class Inventory {
 public:
  virtual ~Inventory() = default;

  virtual std::vector<Listed> list() = 0;
  /// One for each of `names`; without columns if it cannot be described now.
  virtual std::vector<Table> describe(std::span<const TableName> names, bool afresh) = 0;
};

/// What a client may ask about its own session.
struct SessionFacts {
  std::string user;
  std::string database;
  bool is_administrator = false;
  int32_t process_id = 0;
  std::map<std::string, std::string> settings;  ///< By their names in lower case.
};

/// A call of `set_config`.
struct Assignment {
  std::string name;
  std::string value;
  bool is_local = false;
};

/// A query for the node.
struct Translation {
  std::string sql;
  std::vector<std::string> facts;  ///< The text of the parameters that follow the query's own.
  std::vector<Assignment> assignments;
};

/// Whether a statement uses PostgreSQL's catalog or its functions.
bool needs_translation(std::span<const Token> tokens);

/// Translates one query, which has these parameters. Without an `inventory` the catalog is empty, which is enough to
/// find the query's columns. Throws Error.
Translation translate(const std::string& given, std::span<const std::optional<std::string>> parameters,
                      const SessionFacts& session, Inventory* inventory);

}  // namespace aques::sql::pg

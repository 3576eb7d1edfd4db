#pragma once

#include <map>
#include <mutex>

#include "sources/postgres/connection.hpp"
#include "sources/postgres/types.hpp"

namespace aques::sources::postgres {

/// The schema whose tables need no schema in their names.
inline constexpr const char* default_schema = "public";

/// The table's name in a FROM clause.
std::string qualified(const sql::TableName& name);

/// Asks for the schema and name of every table that the user may read.
Statement tables_statement();

/// Asks for all that a table's description rests on, statistics aside. It gives no rows if the table is gone.
Statement definition_statement(const sql::TableName& name);
/// Whether LOCK TABLE works on a table of this version. It needs a table or view that the user may read in full.
bool lockable(const std::string& version);

/// Describes one source's tables. A NUMERIC that declares no scale gets the one that its values need, so this
/// remembers the digits seen in such columns. May be used from many threads.
class Catalog {
 public:
  explicit Catalog(Options options) : options_(std::move(options)) {}

  /// Describes a table, on a connection that is in a transaction.
  sql::Table describe(Connection& connection, const sql::TableName& name, const std::stop_token& stop) {
    return describe(connection, name, false, stop);
  }
  /// The version of the table that has this `definition`.
  std::string version_of(const sql::TableName& name, const Rows& definition) const;
  /// Looks at all the values of the table's columns that declare no scale. True if that gives it a new version.
  bool widen(Connection& connection, const sql::TableVersion& table, const std::stop_token& stop);

 private:
  /// The most digits after the point and before it when all rows were last read, and the column's latest type.
  struct Digits {
    int scale = 0;
    int whole = 0;
    std::string type;
  };
  sql::Table describe(Connection& connection, const sql::TableName& name, bool all_rows, const std::stop_token& stop);
  sql::Column measured_column(const sql::TableName& table, const std::string& column, Declaration declared,
                              const std::vector<std::string>& digits, bool all_rows);

  const Options options_;
  mutable std::mutex mutex_;
  std::map<sql::TableName, std::map<std::string, Digits>> seen_;
};

}  // namespace aques::sources::postgres

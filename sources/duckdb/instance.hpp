#pragma once

#include <duckdb/common/types/value.hpp>

#include <mutex>

#include "sources/source.hpp"

namespace duckdb {
class Connection;
}

namespace aques::sources {

/// A statement's rows.
using ValueRows = std::vector<std::vector<duckdb::Value>>;

/// A DuckDB instance for one source, which opens on first use and can read that source's files and no others.
class Instance {
 public:
  /// `fence` is a file, or a folder if it ends with a slash.
  /// Queries look names up in `catalog`, which must be attached by then.
  Instance(std::string source, std::string fence, sql::EngineSettings limits, std::string catalog = {});

  /// Runs a statement, such as ATTACH, that needs no catalog.
  void command(const std::string& sql);

  /// Runs `sql`, and calls `consume` with each batch of rows as it comes. This and the next three make a connection
  /// of their own, unless they are given one to run `on`.
  void stream(const std::string& sql, const std::function<void(duckdb::DataChunk&)>& consume,
              const std::stop_token& stop, duckdb::Connection* on = nullptr);
  ValueRows rows(const std::string& sql, const std::stop_token& stop, duckdb::Connection* on = nullptr);
  /// The columns of the query `sql`.
  std::vector<sql::Column> columns(const std::string& sql, const std::stop_token& stop,
                                   duckdb::Connection* on = nullptr);
  /// As `Snapshot::scan`.
  ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                  const std::stop_token& stop, duckdb::Connection* on = nullptr);

  duckdb::Connection connect();
  duckdb::DuckDB& database();
  const std::string& source() const { return source_; }

 private:
  std::string source_;
  std::string fence_;
  sql::EngineSettings limits_;
  std::string catalog_;
  std::once_flag opened_;
  std::shared_ptr<duckdb::DuckDB> database_;
};

/// `text` as a string in DuckDB's SQL.
std::string literal(std::string_view text);
/// The glob that matches `path` alone. DuckDB's readers take every path for a glob.
std::string glob_for(std::string_view path);
/// `name` as an identifier in DuckDB's SQL.
std::string identifier(std::string_view name);

/// SQL that gives `converted`, or fails with the override that would read `stored` where that is NULL and `stored` is
/// not.
std::string checked(const std::string& stored, const std::string& converted, const sql::TableName& table,
                    const sql::Column& column);

}  // namespace aques::sources

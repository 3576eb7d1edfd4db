#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "sources/sharing.hpp"
#include "sql/catalog/table.hpp"
#include "sql/engine.hpp"
#include "sql/pages/columns.hpp"
#include "sql/pages/page.hpp"

namespace aques::sources {

/// How the operator described a source.
struct SourceSettings {
  std::string name;
  std::string url;
  std::map<std::string, std::string> options;
  Sharing sharing;
  bool text_port = false;        ///< Whether agents on the KQML text port may read it.
  unsigned max_connections = 8;  ///< Unless the option `connections` says otherwise.
};

/// What one scan delivered.
struct ScanTotals {
  uint64_t rows = 0;
  uint64_t bytes = 0;  ///< As they came from the source.
};

/// One query's unchanging view of a source, with the connections reserved for it. May be destroyed on any thread.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  /// How many scans may run at once: at least 1.
  virtual unsigned lanes() const = 0;

  /// Runs `sql`, in the source's dialect, and sends the rows to `sink` as pages of the types of `columns`.
  /// Waits for a free lane. When `stop` fires it cancels the work at the source and throws.
  virtual ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                          std::stop_token stop) = 0;
};

/// A database or a set of files. Every method may block, may be called from many threads at once, and throws
/// sql::Error with the source's name and never its password.
class Source {
 public:
  virtual ~Source() = default;

  /// What kind of source it is and where, without a password, for people.
  virtual std::string location() const = 0;

  /// The tables and views that it holds now.
  virtual std::vector<sql::TableName> list(std::stop_token stop) = 0;

  /// One of them, with statistics. Throws sql::SchemaChanged if it is gone.
  virtual sql::Table describe(const sql::TableName& name, std::stop_token stop) = 0;

  /// Waits for one connection, and takes up to `lanes` if they are free and can share a snapshot.
  /// Throws sql::SchemaChanged unless each of `tables` still has its version.
  virtual std::unique_ptr<Snapshot> open(const std::vector<sql::TableVersion>& tables, unsigned lanes,
                                         std::stop_token stop) = 0;
};

/// The source that `settings` names. Checks the URL's form and the options at once, and connects on first use.
/// `limits` bounds the DuckDB instance of a source that needs one.
std::unique_ptr<Source> make_source(const SourceSettings& settings, const sql::EngineSettings& limits);

}  // namespace aques::sources

#include "sources/store/store.hpp"

#include <duckdb/main/appender.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/valid_checker.hpp>

#include <format>

#include "sources/common/errors.hpp"
#include "sources/common/version.hpp"
#include "sources/duckdb/instance.hpp"
#include "sources/store/notes.hpp"
#include "sql/bind/parameters.hpp"
#include "sql/bind/write_statement.hpp"
#include "sql/catalog/names.hpp"
#include "sql/time_zone.hpp"
#include "sql/types.hpp"

namespace aques::sources {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
/// Each table's and view's name, note and size.
constexpr const char* entries_sql =
    "FROM (SELECT database_name, schema_name, table_name AS name, comment, estimated_size FROM duckdb_tables() "
    "UNION ALL SELECT database_name, schema_name, view_name, comment, NULL FROM duckdb_views()) "
    "SELECT name, coalesce(comment, ''), coalesce(estimated_size, -1) "
    "WHERE database_name = 'store' AND schema_name = 'main'";

/// A connection with an open transaction. Dropping it undoes whatever has not been committed.
class Transaction {
 public:
  explicit Transaction(std::shared_ptr<Instance> instance)
      : instance_(std::move(instance)), connection_(instance_->connect()) {
    connection_.BeginTransaction();
  }

  ValueRows find(const std::string& table, const std::stop_token& stop) {
    ValueRows entries =
        instance_->rows(std::format("{} AND lower(name) = lower({})", entries_sql, literal(table)), stop, &connection_);
    std::erase_if(entries, [&](const auto& entry) { return !sql::same_name(entry[0].ToString(), table); });
    return entries;
  }

  sql::Table describe(const sql::TableName& name, const std::stop_token& stop) {
    const ValueRows entry = find(name.table, stop);
    if (entry.empty()) throw sql::SchemaChanged(name.text());
    sql::Table table{.name = name, .dialect = "duckdb", .from = "store.main." + identifier(name.table)};
    table.columns = instance_->columns("FROM " + table.from, stop, &connection_);
    table.rows = entry[0][2].GetValue<double>();
    const std::string note = entry[0][1].ToString();
    table.version = digest(version_of(table.columns) + note);
    apply_note(note, table);
    return table;
  }

  ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                  const std::stop_token& stop) {
    return instance_->scan(sql, columns, sink, stop, &connection_);
  }

  uint64_t write(const sql::Write& write, sql::Input& rows, const std::stop_token& stop) {
    const std::stop_callback interrupt(stop, [&] { connection_.Interrupt(); });
    connection_.context->config.set_variables.clear();  // Its times are the writer's, and by default the node's.
    sql::choose_time_zone(*connection_.context, write.time_zone);
    sql::WriteStatement parsed = sql::statement_for_store(write);
    const ValueRows before = find(write.table, stop);
    if (parsed.only_if_absent && !before.empty()) return 0;
    if (parsed.needs_table && before.empty()) {
      throw sql::Error(
          "this node has no table or view \"" + write.table + "\" of its own, and a query only reads sources",
          "SHOW TABLES FROM local lists them, and CREATE TABLE makes one");
    }
    // Only now, or a table called `duckdb_tables` would be taken for DuckDB's own.
    checked(connection_.Query("USE store"));
    if (write.takes_rows) stage(write.columns, rows, stop);
    const auto result = run(std::move(parsed.statement), write.takes_rows ? sql::Parameters() : write.parameters);
    const uint64_t count = result->RowCount() == 0 ? 0 : result->GetValue(0, 0).GetValue<uint64_t>();
    const std::string note = note_of(write);
    if (!note.empty() && (write.command != "INSERT" || before[0][1].ToString() != note)) {
      checked(connection_.Query(std::format("COMMENT ON {} {} IS {}", write.command == "CREATE VIEW" ? "VIEW" : "TABLE",
                                            identifier(write.table), literal(note))));
    }
    check(stop);
    connection_.Commit();
    return count;
  }

 private:
  static duckdb::unique_ptr<duckdb::MaterializedQueryResult> checked(
      duckdb::unique_ptr<duckdb::MaterializedQueryResult> result) {
    if (result->HasError()) result->ThrowError();
    return result;
  }

  duckdb::unique_ptr<duckdb::MaterializedQueryResult> run(duckdb::unique_ptr<duckdb::SQLStatement> statement,
                                                          const sql::Parameters& parameters) {
    auto values = sql::parameter_values(*connection_.context, *statement, parameters);
    const auto pending = connection_.PendingQuery(std::move(statement), values, false);
    if (pending->HasError()) pending->ThrowError();
    return checked(duckdb::unique_ptr_cast<duckdb::QueryResult, duckdb::MaterializedQueryResult>(pending->Execute()));
  }

  void stage(const sql::ResultColumns& columns, sql::Input& rows, const std::stop_token& stop) {
    std::string list;
    for (size_t i = 0; i < columns.size(); ++i) list += std::format("{}c{} {}", i == 0 ? "" : ", ", i, columns[i].type);
    checked(connection_.Query(std::format("CREATE TEMPORARY TABLE {} ({})", sql::incoming_table, list)));
    duckdb::Appender appender(connection_, "temp", "main", sql::incoming_table);
    const auto types = sql::parse_types(columns);
    sql::PageReader reader;
    for (std::string batches; rows.take(batches, {}) == sql::Input::Taken::rows; check(stop)) {
      reader.reset(std::move(batches));
      duckdb::DataChunk chunk;
      chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types);
      while (reader.read(chunk)) appender.AppendDataChunk(chunk);
    }
    appender.Close();
  }

  std::shared_ptr<Instance> instance_;
  duckdb::Connection connection_;
};

class StoreSnapshot : public Snapshot {
 public:
  explicit StoreSnapshot(std::shared_ptr<Instance> instance) : transaction(std::move(instance)) {}

  unsigned lanes() const override { return 1; }

  ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                  std::stop_token stop) override {
    const std::scoped_lock lane(lane_);
    return transaction.scan(sql, columns, sink, stop);
  }

  Transaction transaction;

 private:
  std::mutex lane_;
};

class FileStore : public Store {
 public:
  FileStore(fs::path folder, sql::EngineSettings limits) : folder_(std::move(folder)), limits_(std::move(limits)) {}

  std::string location() const override { return "DuckDB " + file().string(); }

  std::vector<sql::TableName> list(std::stop_token stop) override {
    std::vector<sql::TableName> names;
    if (!fs::exists(file())) return names;
    for (const auto& row : instance()->rows(entries_sql, stop))
      names.push_back({sql::store_source, "", row[0].ToString()});
    return names;
  }

  sql::Table describe(const sql::TableName& name, std::stop_token stop) override {
    return Transaction(instance()).describe(name, stop);
  }

  std::unique_ptr<Snapshot> open(const std::vector<sql::TableVersion>& tables, unsigned /*lanes*/,
                                 std::stop_token stop) override {
    auto snapshot = std::make_unique<StoreSnapshot>(instance());
    for (const auto& [name, version] : tables) {
      if (snapshot->transaction.describe(name, stop).version != version) throw sql::SchemaChanged(name.text());
    }
    return snapshot;
  }

  uint64_t write(const sql::Write& write, sql::Input& rows, const std::stop_token& stop) override {
    const std::scoped_lock turn(writing_);  // Writers that met would fail each other.
    try {
      return Transaction(instance()).write(write, rows, stop);
    } catch (const duckdb::Exception& failure) {
      const sql::Error error = sql::to_error(failure);
      throw sql::Error(error.what(), error.hint, write.takes_rows ? std::nullopt : error.position);
    }
  }

 private:
  fs::path file() const { return folder_ / "tables.duckdb"; }

  std::shared_ptr<Instance> attach(const fs::path& path) const {
    auto opened = std::make_shared<Instance>(sql::store_source, folder_.string() + "/", limits_);
    opened->command(std::format("ATTACH {} AS store (TYPE duckdb)", literal(path.string())));
    return opened;
  }

  /// Under another name at first, so that a crash or a full disk leaves no file that cannot be opened.
  void create() const {
    const fs::path draft = folder_ / "draft.duckdb";
    fs::create_directories(folder_);
    fs::remove(draft);
    fs::remove(draft.string() + ".wal");
    attach(draft)->command(
        std::format("CREATE SCHEMA store.aques; CREATE TABLE store.aques.format AS SELECT {} AS version; "
                    "CHECKPOINT store; DETACH store",
                    format_version));
    fs::rename(draft, file());
  }

  /// Opens the file on first use, and again after a failed checkpoint, when DuckDB refuses to go on.
  std::shared_ptr<Instance> instance() {
    const std::scoped_lock lock(opening_);
    if (instance_ && !duckdb::ValidChecker::IsInvalidated(*instance_->database().instance)) return instance_;
    instance_.reset();
    if (!fs::exists(file())) create();
    auto opened = attach(file());
    if (opened->rows("FROM store.aques.format", {}).at(0).at(0).GetValue<int>() > format_version) {
      throw sql::Error(file().string() + " was written by a newer version of AQuES", "upgrade this node");
    }
    return instance_ = std::move(opened);
  }

  fs::path folder_;
  sql::EngineSettings limits_;
  std::mutex opening_;
  std::mutex writing_;
  std::shared_ptr<Instance> instance_;
};

}  // namespace

std::unique_ptr<Store> make_store(const fs::path& folder, const sql::EngineSettings& limits) {
  return std::make_unique<FileStore>(folder, limits);
}

}  // namespace aques::sources

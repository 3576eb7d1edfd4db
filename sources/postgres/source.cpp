#include <algorithm>
#include <format>

#include "sources/common/pool.hpp"
#include "sources/kinds.hpp"
#include "sources/postgres/catalog.hpp"
#include "sources/postgres/decoder.hpp"

namespace aques::sources {
namespace postgres {
namespace {

constexpr const char* begin_sql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
// Set for the transaction alone, since a pooler may hand the session to others. The rest of the search path, and the
// time zone, stay as views expect them: nothing that we send depends on either. Compiling a query costs more than it
// saves.
constexpr const char* settings_sql =
    "SELECT pg_catalog.set_config('search_path', pg_catalog.concat_ws(',', 'pg_catalog', "
    "NULLIF(pg_catalog.current_setting('search_path'), '')), true), pg_catalog.set_config('jit', 'off', true), "
    "pg_catalog.set_config('DateStyle', 'ISO', true), pg_catalog.set_config('extra_float_digits', '1', true)";
// A cancelled scan goes back to here, which keeps the snapshot.
constexpr const char* savepoint_sql = "SAVEPOINT scan";

/// A pooled connection, in a read-only transaction that ends with this object.
class Transaction {
 public:
  explicit Transaction(Pool<Connection>::Lease lease) : lease_(std::move(lease)) {}
  ~Transaction() {
    if (lease_.item) lease_->post("ROLLBACK");
    if (lease_.item && lease_->broken()) lease_.item.reset();
  }

  /// Starts it, with `first` before the snapshot is taken and `then` after. Returns the rows of `then`.
  std::vector<Rows> begin(const Address& address, const Options& options, std::vector<Statement> first,
                          const std::vector<Statement>& then, const std::stop_token& stop) {
    first.insert(first.begin(), {begin_sql});
    first.push_back({settings_sql, {}, true});
    const auto skipped = std::ssize(first);
    first.insert(first.end(), then.begin(), then.end());
    auto answers = first_use(
        lease_, [&] { return std::make_unique<Connection>(address, options, stop); },
        [&] { return lease_->run(first, {stop}); }, stop);
    answers.erase(answers.begin(), answers.begin() + skipped);
    return answers;
  }

  Connection& connection() const { return *lease_; }

 private:
  Pool<Connection>::Lease lease_;
};

class PostgresSnapshot : public Snapshot {
 public:
  PostgresSnapshot(std::string source, std::shared_ptr<Catalog> catalog, std::vector<sql::TableVersion> tables)
      : source_(std::move(source)), catalog_(std::move(catalog)), tables_(std::move(tables)) {}

  void add(std::unique_ptr<Transaction> lane) {
    lanes_.add(std::move(lane));
    ++count_;
  }

  unsigned lanes() const override { return count_; }

  ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                  std::stop_token stop) override {
    CopyDecoder decoder(source_, columns, sink);
    {
      const auto lane = lanes_.take(stop);
      try {
        lane->connection().copy(
            "COPY (" + sql + "\n) TO STDOUT (FORMAT binary)", [&](std::string_view message) { decoder.add(message); },
            stop);
      } catch (sql::Error& error) {
        lane->connection().post("ROLLBACK TO scan");
        if (decoder.refused_decimal() && widen(lane->connection(), stop))
          error.hint = "run the query again: the table's columns now have room for more digits";
        throw;
      } catch (...) {
        lane->connection().post("ROLLBACK TO scan");
        throw;
      }
    }
    return decoder.finish();
  }

 private:
  /// The value may have been computed from any of the tables.
  bool widen(Connection& connection, const std::stop_token& stop) const {
    return !connection.broken() && std::ranges::count_if(tables_, [&](const auto& table) {
                                     return catalog_->widen(connection, table, stop);
                                   }) > 0;
  }

  std::string source_;
  std::shared_ptr<Catalog> catalog_;
  std::vector<sql::TableVersion> tables_;
  Pool<Transaction> lanes_{0};
  unsigned count_ = 0;
};

/// A snapshot does not hide TRUNCATE or ALTER TABLE. So the tables are locked before it is taken, and their
/// definitions cannot change between the check and the last scan.
std::vector<Statement> lock_statements(const std::vector<sql::TableVersion>& tables, const char* waiting) {
  std::string names;
  for (const auto& table : tables) {
    if (lockable(table.version)) names += (names.empty() ? "" : ", ") + qualified(table.name);
  }
  if (names.empty()) return {};
  return {{std::format("LOCK TABLE {} IN ACCESS SHARE MODE {}", names, waiting)}};
}

class PostgresSource : public Source {
 public:
  explicit PostgresSource(const SourceSettings& settings)
      : options_(settings, server_options), address_(settings.name, settings.url), pool_(options_.connections()) {}

  std::string location() const override { return address_.location(); }

  std::vector<sql::TableName> list(std::stop_token stop) override {
    Transaction transaction(pool_.take(options_, stop));
    const auto answers = transaction.begin(address_, options_, {}, {tables_statement()}, stop);
    std::vector<sql::TableName> names;
    for (const auto& row : answers[0])
      names.push_back({options_.source(), row[0] == default_schema ? "" : row[0], row[1]});
    return names;
  }

  sql::Table describe(const sql::TableName& name, std::stop_token stop) override {
    Transaction transaction(pool_.take(options_, stop));
    transaction.begin(address_, options_, {}, {}, stop);
    return catalog_->describe(transaction.connection(), name, stop);
  }

  std::unique_ptr<Snapshot> open(const std::vector<sql::TableVersion>& tables, unsigned lanes,
                                 std::stop_token stop) override {
    auto first = std::make_unique<Transaction>(pool_.take(options_, stop));
    const std::string exported = begin_first(*first, tables, lanes > 1, stop);
    auto snapshot = std::make_unique<PostgresSnapshot>(options_.source(), catalog_, tables);
    snapshot->add(std::move(first));
    while (!exported.empty() && snapshot->lanes() < lanes) {
      auto lane = join(exported, tables, stop);
      if (!lane) break;
      snapshot->add(std::move(lane));
    }
    return snapshot;
  }

 private:
  /// Checks the tables' versions, in the round trip that takes the snapshot. Returns its name if it is to be `shared`.
  std::string begin_first(Transaction& transaction, const std::vector<sql::TableVersion>& tables, bool shared,
                          const std::stop_token& stop) {
    std::vector<Statement> then;
    then.reserve(tables.size());
    for (const auto& table : tables) then.push_back(definition_statement(table.name));
    for (const auto& table : tables) {
      if (!lockable(table.version)) then.push_back({"SELECT FROM " + qualified(table.name) + " LIMIT 0"});
    }
    if (shared) then.push_back({"SELECT pg_export_snapshot()"});
    then.push_back({savepoint_sql});

    std::vector<Rows> answers;
    try {
      answers = transaction.begin(address_, options_, lock_statements(tables, ""), then, stop);
    } catch (const ServerError&) {
      transaction.connection().post("ROLLBACK");
      // Not every server can export a snapshot.
      if (shared) return begin_first(transaction, tables, false, stop);
      // A table that is gone, or may no longer be locked, has a new version.
      then.resize(tables.size());
      verify(tables, transaction.begin(address_, options_, {}, then, stop));
      throw;
    }
    verify(tables, answers);
    return shared ? answers[answers.size() - 2][0][0] : "";
  }

  void verify(const std::vector<sql::TableVersion>& tables, const std::vector<Rows>& definitions) const {
    for (size_t i = 0; i < tables.size(); ++i) {
      if (catalog_->version_of(tables[i].name, definitions[i]) != tables[i].version)
        throw sql::SchemaChanged(tables[i].name.text());
    }
  }

  /// Another lane on the snapshot, if one can be had at once.
  std::unique_ptr<Transaction> join(const std::string& snapshot, const std::vector<sql::TableVersion>& tables,
                                    const std::stop_token& stop) {
    // A lane that waited for a lock could wait behind an ALTER TABLE that waits for the first lane.
    if (!std::ranges::all_of(tables, lockable, &sql::TableVersion::version)) return nullptr;
    auto lease = pool_.try_take();
    if (!lease) return nullptr;
    auto lane = std::make_unique<Transaction>(std::move(lease));
    auto first = lock_statements(tables, "NOWAIT");
    first.push_back({"SET TRANSACTION SNAPSHOT '" + snapshot + "'"});
    try {
      lane->begin(address_, options_, first, {{savepoint_sql}}, stop);
    } catch (const sql::Error&) {
      check(stop);
      return nullptr;
    }
    return lane;
  }

  Options options_;
  Address address_;
  Pool<Connection> pool_;
  std::shared_ptr<Catalog> catalog_ = std::make_shared<Catalog>(options_);
};

}  // namespace
}  // namespace postgres

std::unique_ptr<Source> make_postgres(const SourceSettings& settings) {
  return std::make_unique<postgres::PostgresSource>(settings);
}

}  // namespace aques::sources

#include "sources/common/pool.hpp"
#include "sources/common/row_buffer.hpp"
#include "sources/kinds.hpp"
#include "sources/sqlite/catalog.hpp"
#include "sources/sqlite/values.hpp"

namespace aques::sources {
namespace sqlite {
namespace {

/// A pooled connection, in a read transaction that ends with this object.
class Transaction {
 public:
  Transaction(Pool<Connection>::Lease lease, const std::string& source, const std::filesystem::path& file,
              const std::stop_token& stop)
      : lease_(std::move(lease)) {
    // A copy over the file can keep the counters by which SQLite would notice.
    if (!lease_.item || lease_->stale()) lease_.item = std::make_unique<Connection>(source, file);
    lease_->rows("BEGIN", stop);
  }
  ~Transaction() {
    if (sqlite3_exec(lease_->handle(), "ROLLBACK", nullptr, nullptr, nullptr) != SQLITE_OK) lease_.item.reset();
  }

  Connection& connection() const { return *lease_; }

 private:
  Pool<Connection>::Lease lease_;
};

/// Has one lane: two connections cannot share a snapshot.
class SqliteSnapshot : public Snapshot {
 public:
  SqliteSnapshot(std::string source, std::unique_ptr<Transaction> transaction) : source_(std::move(source)) {
    lane_.add(std::move(transaction));
  }

  unsigned lanes() const override { return 1; }

  ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                  std::stop_token stop) override {
    RowBuffer rows(columns, sink);
    std::vector<Form> forms;
    forms.reserve(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) forms.emplace_back(rows.column(i).GetType());
    const auto add_row = [&](sqlite3_stmt* statement) {
      size_t bytes = 0;
      for (size_t i = 0; i < forms.size(); ++i) {
        try {
          bytes += forms[i].store(sqlite3_column_value(statement, static_cast<int>(i)), rows.column(i), rows.row());
        } catch (const Unreadable& problem) {
          throw unreadable_error(source_, columns[i], problem);
        }
      }
      rows.end_row(bytes);
    };
    lane_.take(stop)->connection().run(sql, add_row, stop);
    return rows.finish();
  }

 private:
  std::string source_;
  Pool<Transaction> lane_{0};
};

class SqliteSource : public Source {
 public:
  explicit SqliteSource(const SourceSettings& settings)
      : options_(settings, {}), file_(std::filesystem::absolute(settings.url)), pool_(options_.connections()) {}

  std::string location() const override { return "SQLite " + file_.string(); }

  std::vector<sql::TableName> list(std::stop_token stop) override {
    return sqlite::list(begin(stop)->connection(), options_.source(), stop);
  }

  sql::Table describe(const sql::TableName& name, std::stop_token stop) override {
    return sqlite::describe(begin(stop)->connection(), name, options_, stop);
  }

  std::unique_ptr<Snapshot> open(const std::vector<sql::TableVersion>& tables, unsigned /*lanes*/,
                                 std::stop_token stop) override {
    auto transaction = begin(stop);
    for (const auto& [name, version] : tables) {
      if (current_version(transaction->connection(), name, stop) != version) throw sql::SchemaChanged(name.text());
    }
    return std::make_unique<SqliteSnapshot>(options_.source(), std::move(transaction));
  }

 private:
  std::unique_ptr<Transaction> begin(const std::stop_token& stop) {
    auto transaction = std::make_unique<Transaction>(pool_.take(options_, stop), options_.source(), file_, stop);
    // The first read takes the snapshot, and loads the schema again if it has changed.
    transaction->connection().rows("SELECT 1 FROM sqlite_schema LIMIT 1", stop);
    return transaction;
  }

  Options options_;
  std::filesystem::path file_;
  Pool<Connection> pool_;
};

}  // namespace
}  // namespace sqlite

std::unique_ptr<Source> make_sqlite(const SourceSettings& settings) {
  return std::make_unique<sqlite::SqliteSource>(settings);
}

}  // namespace aques::sources

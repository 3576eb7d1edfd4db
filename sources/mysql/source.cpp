#include <algorithm>

#include "sources/common/pool.hpp"
#include "sources/kinds.hpp"
#include "sources/mysql/catalog.hpp"
#include "sources/mysql/decoder.hpp"

namespace aques::sources {
namespace mysql {
namespace {

/// A pooled connection, in a read-only transaction that ends with this object.
class Transaction {
 public:
  explicit Transaction(Pool<Connection>::Lease lease) : lease_(std::move(lease)) {}
  ~Transaction() {
    try {
      if (lease_.item) lease_->run({"ROLLBACK"}, Patience::within(cancel_timeout));
    } catch (const std::exception&) {
      lease_.item.reset();
    }
  }

  /// Starts it, and returns the rows of each of `then`.
  std::vector<Rows> begin(const Address& address, const Options& options, std::vector<std::string> then,
                          const std::stop_token& stop) {
    then.insert(then.begin(), "START TRANSACTION WITH CONSISTENT SNAPSHOT");
    auto answers = first_use(
        lease_, [&] { return std::make_unique<Connection>(address, options, Patience{stop}); },
        [&] { return lease_->run(then, {stop}); }, stop);
    answers.erase(answers.begin());
    return answers;
  }

  bool connected() const { return lease_.item && !lease_->broken(); }
  Connection& connection() const { return *lease_; }

 private:
  Pool<Connection>::Lease lease_;
};

/// Has one lane: two connections cannot share a snapshot.
class MysqlSnapshot : public Snapshot {
 public:
  MysqlSnapshot(std::string source, std::unique_ptr<Transaction> transaction) : source_(std::move(source)) {
    lane_.add(std::move(transaction));
  }

  unsigned lanes() const override { return 1; }

  ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                  std::stop_token stop) override {
    RowDecoder decoder(source_, columns, sink);
    lane_.take(stop)->connection().stream(sql, std::bind_front(&RowDecoder::add, &decoder), {stop});
    return decoder.finish();
  }

 private:
  std::string source_;
  Pool<Transaction> lane_{0};
};

class MysqlSource : public Source {
 public:
  explicit MysqlSource(const SourceSettings& settings)
      : options_(settings, server_options), address_(settings.name, settings.url), pool_(options_.connections()) {}

  std::string location() const override { return address_.location(); }

  std::vector<sql::TableName> list(std::stop_token stop) override {
    Transaction transaction(pool_.take(options_, stop));
    return list(transaction, stop);
  }

  sql::Table describe(const sql::TableName& name, std::stop_token stop) override {
    Transaction transaction(pool_.take(options_, stop));
    transaction.begin(address_, options_, {}, stop);
    try {
      return mysql::describe(transaction.connection(), name, options_, stop);
    } catch (const sql::Error&) {
      require_present(transaction, {{name}}, stop);
      throw;
    }
  }

  std::unique_ptr<Snapshot> open(const std::vector<sql::TableVersion>& tables, unsigned /*lanes*/,
                                 std::stop_token stop) override {
    std::vector<std::string> statements;
    for (const auto& table : tables) {
      // Reading a table keeps its definition from changing until the transaction ends.
      statements.push_back("SELECT 1 FROM " + qualified(table.name) + " LIMIT 0");
      statements.push_back(definition_statement(table.name));
    }
    auto transaction = std::make_unique<Transaction>(pool_.take(options_, stop));
    std::vector<Rows> answers;
    try {
      answers = transaction->begin(address_, options_, statements, stop);
    } catch (const sql::Error&) {
      require_present(*transaction, tables, stop);
      throw;
    }
    for (size_t i = 0; i < tables.size(); ++i) {
      if (version_of(answers[2 * i + 1]) != tables[i].version) throw sql::SchemaChanged(tables[i].name.text());
    }
    return std::make_unique<MysqlSnapshot>(options_.source(), std::move(transaction));
  }

 private:
  std::vector<sql::TableName> list(Transaction& transaction, const std::stop_token& stop) {
    const auto answers = transaction.begin(address_, options_, {tables_statement()}, stop);
    std::vector<sql::TableName> names;
    for (const auto& row : answers[0]) names.push_back({options_.source(), row[0], row[1]});
    return names;
  }

  /// After a failure, tells a table that is gone from other causes.
  void require_present(Transaction& transaction, const std::vector<sql::TableVersion>& tables,
                       const std::stop_token& stop) {
    if (!transaction.connected()) return;
    const auto present = list(transaction, stop);
    for (const auto& table : tables) {
      if (!std::ranges::contains(present, table.name)) throw sql::SchemaChanged(table.name.text());
    }
  }

  Options options_;
  Address address_;
  Pool<Connection> pool_;
};

}  // namespace
}  // namespace mysql

std::unique_ptr<Source> make_mysql(const SourceSettings& settings) {
  return std::make_unique<mysql::MysqlSource>(settings);
}

}  // namespace aques::sources

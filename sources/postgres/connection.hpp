#pragma once

#include <libpq-fe.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sources/common/handle.hpp"
#include "sources/common/options.hpp"
#include "sources/common/waiter.hpp"
#include "sql/error.hpp"

namespace aques::sources::postgres {

/// Where a server is, as libpq's keywords.
class Address {
 public:
  /// Throws if `url` is malformed.
  Address(const std::string& source, const std::string& url);

  /// The URL without its password or settings.
  std::string location() const;
  const std::map<std::string, std::string>& keywords() const { return keywords_; }

 private:
  std::map<std::string, std::string> keywords_;
};

/// The server refused a statement, and the connection is still good.
struct ServerError : sql::Error {
  explicit ServerError(const sql::Error& error) : Error(error) {}
};

struct Statement {
  std::string sql;
  std::vector<std::string> parameters;
  bool prepared = false;  ///< Whether the server should keep its plan for next time.
};

/// A statement's rows as text. NULL is empty.
using Rows = std::vector<std::vector<std::string>>;

/// One connection. No call blocks past its stop token.
class Connection {
 public:
  Connection(const Address& address, const Options& options, const std::stop_token& stop);

  /// Runs the statements in one round trip, and returns the rows of each.
  std::vector<Rows> run(const std::vector<Statement>& statements, const Patience& patience);
  /// Runs a COPY TO STDOUT, and calls `consume` with each message. If that throws, the statement is cancelled.
  void copy(const std::string& sql, const std::function<void(std::string_view)>& consume, const std::stop_token& stop);
  /// Sends `sql` without waiting. The next call collects the answer.
  void post(const char* sql) noexcept;

  bool broken() const { return PQstatus(handle_.get()) != CONNECTION_OK; }

 private:
  using Result = Handle<PGresult, PQclear>;

  void wait(short events, const Patience& patience);
  void flush(const Patience& patience);
  Result next_result(const Patience& patience);
  void read_copy(const std::function<void(std::string_view)>& consume, const Patience& patience);
  /// Reads and drops whatever the server still has to say.
  void drain(const Patience& patience);
  /// Asks the server to stop the running statement. False if the request did not get there.
  bool send_cancel(const Patience& patience);
  void abandon_statement() noexcept;
  [[noreturn]] void lost();
  [[noreturn]] void fail(const PGresult* result);

  std::string source_;
  std::string location_;
  Handle<PGconn, PQfinish> handle_;
  std::map<std::string, std::string> prepared_;  // From a statement's text to its name.
  unsigned names_used_ = 0;
  Waiter waiter_;
};

}  // namespace aques::sources::postgres

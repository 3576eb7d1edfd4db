#pragma once

#include <mysql.h>

#include <functional>

#include "sources/common/handle.hpp"
#include "sources/common/options.hpp"
#include "sources/common/waiter.hpp"
#include "sources/mysql/address.hpp"

namespace aques::sources::mysql {

/// A statement's rows as text. NULL is empty.
using Rows = std::vector<std::vector<std::string>>;

/// One connection. No call blocks for long past its stop token.
class Connection {
 public:
  /// Takes a row's values, which are null for NULL, and their lengths.
  using RowSink = std::function<void(std::span<char* const> values, const unsigned long* lengths)>;

  Connection(Address address, Options options, const Patience& patience);

  /// Runs the statements in one round trip, and returns the rows of each.
  std::vector<Rows> run(const std::vector<std::string>& statements, const Patience& patience);
  /// Calls `consume` with each row as it comes. If that throws, the statement is cancelled.
  void stream(const std::string& sql, const RowSink& consume, const Patience& patience);

  bool broken() const { return !handle_; }

 private:
  /// Runs `sql`, and calls `begin_result` before the rows of each statement in it.
  void execute(const std::string& sql, const std::function<void()>& begin_result, const RowSink& consume,
               const Patience& patience);
  /// Drives one of the client library's calls, which says what it is waiting for, to its end.
  template <class Resume>
  void await(int waiting, const Resume& resume);
  /// Has the server stop the statement, whose remains then have a short while to arrive.
  void cancel();
  [[noreturn]] void fail();

  Address address_;
  Options options_;
  Waiter waiter_;
  Handle<MYSQL, mysql_close> handle_;
  Patience patience_;
  bool connected_ = false;
  bool timed_out_ = false;
  std::exception_ptr interruption_;  // Why the running statement was cancelled.
};

}  // namespace aques::sources::mysql

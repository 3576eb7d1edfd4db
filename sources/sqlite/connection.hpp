#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <vector>

#include "sources/common/handle.hpp"
#include "sources/sqlite/functions.hpp"

namespace aques::sources::sqlite {

/// A statement's rows as text. NULL is empty.
using Rows = std::vector<std::vector<std::string>>;

/// A database file, open for reading. It holds a lock only inside a transaction.
class Connection {
 public:
  Connection(const std::string& source, const std::filesystem::path& file);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Whether the file has been written or replaced since it was opened.
  bool stale() const;

  /// Runs one statement, and calls `consume` with each row.
  void run(const std::string& sql, const std::function<void(sqlite3_stmt*)>& consume, const std::stop_token& stop);
  Rows rows(const std::string& sql, const std::stop_token& stop);

  sqlite3* handle() const { return handle_.get(); }

 private:
  [[noreturn]] void fail();

  std::filesystem::path file_;
  std::string stamp_;
  FunctionState functions_;
  std::stop_token stop_;
  Handle<sqlite3, sqlite3_close> handle_;
};

}  // namespace aques::sources::sqlite

#include "sources/sqlite/connection.hpp"

#include <format>
#include <utility>

#include "sources/common/errors.hpp"
#include "sources/common/version.hpp"
#include "sources/sqlite/values.hpp"

namespace aques::sources::sqlite {
namespace {

constexpr int steps_between_checks = 10'000;
constexpr int lock_wait_ms = 10'000;
constexpr int lock_retry_ms = 5;

}  // namespace

Connection::Connection(const std::string& source, const std::filesystem::path& file)
    : file_(file), stamp_(file_stamp(source, file)), functions_{source} {
  sqlite3* database = nullptr;
  const int status = sqlite3_open_v2(file.c_str(), &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(database);
  if (status != SQLITE_OK) fail();
  define_functions(database, functions_);
  sqlite3_progress_handler(
      database, steps_between_checks,
      [](void* stop) { return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0; }, &stop_);
  sqlite3_busy_handler(
      database,
      [](void* stop, int tries) {
        if (static_cast<std::stop_token*>(stop)->stop_requested() || tries * lock_retry_ms >= lock_wait_ms) return 0;
        sqlite3_sleep(lock_retry_ms);
        return 1;
      },
      &stop_);
}

bool Connection::stale() const { return file_stamp(functions_.source, file_) != stamp_; }

void Connection::run(const std::string& sql, const std::function<void(sqlite3_stmt*)>& consume,
                     const std::stop_token& stop) {
  stop_ = stop;
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) fail();
  const Handle<sqlite3_stmt, sqlite3_finalize> owner(statement);
  for (int status = 0; (status = sqlite3_step(statement)) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) fail();
    consume(statement);
  }
}

Rows Connection::rows(const std::string& sql, const std::stop_token& stop) {
  Rows rows;
  const auto keep = [&](sqlite3_stmt* statement) {
    auto& row = rows.emplace_back();
    for (int i = 0; i < sqlite3_column_count(statement); ++i)
      row.emplace_back(bytes_of(sqlite3_column_value(statement, i)));
  };
  run(sql, keep, stop);
  return rows;
}

void Connection::fail() {
  if (functions_.failure) std::rethrow_exception(std::exchange(functions_.failure, nullptr));
  check(stop_);
  throw source_error(functions_.source, std::format("{}: {}", file_.string(), sqlite3_errmsg(handle())));
}

}  // namespace aques::sources::sqlite

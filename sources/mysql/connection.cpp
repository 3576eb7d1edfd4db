#include "sources/mysql/connection.hpp"

#include <errmsg.h>
#include <poll.h>
#include <sys/socket.h>

#include <format>
#include <mutex>
#include <utility>

#include "sources/common/errors.hpp"

namespace aques::sources::mysql {
namespace {

constexpr unsigned mariadb_killed = 1927;
constexpr unsigned mysql_idled_out = 4031;

// Each mode changes how SQL is read or CHAR is padded. A sort compares only the first max_sort_length bytes of a
// value. The server drops a client that does not read for net_write_timeout seconds, as a slow reader may make us do.
constexpr const char* settings_sql =
    "SET SESSION sql_mode = '', time_zone = '+00:00', sql_auto_is_null = 0, sql_big_selects = 1, "
    "sql_select_limit = 18446744073709551615, max_sort_length = 262144, sort_buffer_size = 8388608, net_write_timeout "
    "= 86400";

}  // namespace

Connection::Connection(Address address, Options options, const Patience& patience)
    : address_(std::move(address)), options_(std::move(options)) {
  static std::once_flag initialized;
  std::call_once(initialized, [] { mysql_library_init(0, nullptr, nullptr); });
  handle_.reset(mysql_init(nullptr));
  MYSQL* mysql = handle_.get();
  const unsigned off = 0;
  mysql_options(mysql, MYSQL_OPT_NONBLOCK, nullptr);
  mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");

  const char* socket = address_.parameter("socket");
  const unsigned protocol = socket != nullptr || address_.host.empty() ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
  const std::string& mode = address_.ssl_mode;
  const my_bool verified = mode.starts_with("VERIFY") ? 1 : 0;
  const my_bool encrypted = mode == "DISABLED" || (mode == "PREFERRED" && protocol == MYSQL_PROTOCOL_SOCKET) ? 0 : 1;
  if (encrypted != 0) {
    mysql_ssl_set(mysql, address_.parameter("ssl-key"), address_.parameter("ssl-cert"), address_.parameter("ssl-ca"),
                  address_.parameter("ssl-capath"), nullptr);
  }
  mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &encrypted);
  mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verified);

  const std::string password = options_.password().value_or(address_.password);
  patience_ = {patience.stop, std::min(patience.deadline, Patience::Clock::now() + options_.connect_timeout())};
  MYSQL* connected = nullptr;
  await(mysql_real_connect_start(
            &connected, mysql, protocol == MYSQL_PROTOCOL_TCP ? address_.host.c_str() : "localhost",
            address_.user.c_str(), password.c_str(), address_.database.empty() ? nullptr : address_.database.c_str(),
            address_.port, socket, CLIENT_MULTI_STATEMENTS),
        [&](int ready) { return mysql_real_connect_cont(&connected, mysql, ready); });
  if (connected == nullptr) fail();
  if (mode != "DISABLED" && mode != "PREFERRED" && mysql_get_ssl_cipher(mysql) == nullptr) {
    throw source_error(options_.source(), address_.location() + " does not offer TLS, which ssl-mode requires");
  }
  connected_ = true;
  run({settings_sql, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"}, Patience(patience_));
}

std::vector<Rows> Connection::run(const std::vector<std::string>& statements, const Patience& patience) {
  std::string sql;
  for (const auto& statement : statements) sql += (sql.empty() ? "" : ";") + statement;
  std::vector<Rows> answers;
  const auto keep = [&](std::span<char* const> values, const unsigned long* lengths) {
    auto& row = answers.back().emplace_back();
    for (size_t i = 0; i < values.size(); ++i) row.emplace_back(values[i] != nullptr ? values[i] : "", lengths[i]);
  };
  execute(sql, [&] { answers.emplace_back(); }, keep, patience);
  return answers;
}

void Connection::stream(const std::string& sql, const RowSink& consume, const Patience& patience) {
  execute(sql, [] {}, consume, patience);
}

void Connection::execute(const std::string& sql, const std::function<void()>& begin_result, const RowSink& consume,
                         const Patience& patience) {
  if (broken()) throw source_error(options_.source(), "lost the connection to " + address_.location());
  check(patience.stop);
  patience_ = patience;
  MYSQL* mysql = handle_.get();
  int status = 0;
  await(mysql_real_query_start(&status, mysql, sql.data(), sql.size()),
        [&](int ready) { return mysql_real_query_cont(&status, mysql, ready); });
  while (status == 0) {
    begin_result();
    const Handle<MYSQL_RES, mysql_free_result> result(mysql_use_result(mysql));
    for (MYSQL_ROW row = nullptr; result;) {
      await(mysql_fetch_row_start(&row, result.get()),
            [&](int ready) { return mysql_fetch_row_cont(&row, result.get(), ready); });
      if (row == nullptr) break;
      try {
        if (!interruption_) consume({row, mysql_num_fields(result.get())}, mysql_fetch_lengths(result.get()));
      } catch (...) {
        cancel();
      }
    }
    if (mysql_errno(mysql) != 0 || mysql_more_results(mysql) == 0) break;
    await(mysql_next_result_start(&status, mysql),
          [&](int ready) { return mysql_next_result_cont(&status, mysql, ready); });
  }
  if (mysql_errno(mysql) != 0 || interruption_) fail();
}

template <class Resume>
void Connection::await(int waiting, const Resume& resume) {
  while (waiting != 0) {
    const int socket = mysql_get_socket(handle_.get());
    const auto events = static_cast<short>(((waiting & MYSQL_WAIT_READ) != 0 ? POLLIN : 0) |
                                           ((waiting & MYSQL_WAIT_WRITE) != 0 ? POLLOUT : 0));
    try {
      if (waiter_.wait(socket, events, patience_) == 0) {
        // The library's call cannot be left half done, but it fails once its socket is shut.
        timed_out_ = true;
        shutdown(socket, SHUT_RDWR);
      }
      waiting = resume(waiting & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE));
    } catch (const sql::Error&) {
      cancel();
    }
  }
}

void Connection::cancel() {
  interruption_ = std::current_exception();
  patience_ = Patience::within(connected_ ? cancel_timeout : std::chrono::seconds(0));
  if (!connected_) return;
  try {
    Connection(address_, options_, patience_)
        .run({std::format("KILL QUERY {}", mysql_thread_id(handle_.get()))}, patience_);
  } catch (const sql::Error&) {
    patience_ = Patience::within({});
  }
}

void Connection::fail() {
  const unsigned code = mysql_errno(handle_.get());
  std::string cause = timed_out_ ? "no answer in time" : mysql_error(handle_.get());
  // The library has its own ranges of codes, and the server says goodbye with the last two.
  const bool lost = timed_out_ || (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) ||
                    (code >= CER_MIN_ERROR && code <= CER_MAX_ERROR) || code == mariadb_killed ||
                    code == mysql_idled_out;
  if (lost) handle_.reset();
  if (interruption_) std::rethrow_exception(std::exchange(interruption_, nullptr));
  if (!connected_ || lost)
    cause = std::format("{} {}: {}", connected_ ? "lost the connection to" : "cannot connect to", address_.location(),
                        cause);
  throw source_error(options_.source(), cause);
}

}  // namespace aques::sources::mysql

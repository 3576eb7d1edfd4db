#include "sources/postgres/connection.hpp"

#include <poll.h>

#include <format>

#include "sources/common/errors.hpp"

namespace aques::sources::postgres {
namespace {

constexpr int oldest_server = 120000;
/// The server ignores a cancel that overtakes its statement, so one is repeated this often.
constexpr std::chrono::milliseconds cancel_interval{250};

Rows rows_of(const PGresult* result) {
  Rows rows(static_cast<size_t>(PQntuples(result)));
  for (int row = 0; auto& values : rows) {
    for (int field = 0; field < PQnfields(result); ++field) values.emplace_back(PQgetvalue(result, row, field));
    ++row;
  }
  return rows;
}

short events_for(PostgresPollingStatusType status) { return status == PGRES_POLLING_READING ? POLLIN : POLLOUT; }

}  // namespace

Address::Address(const std::string& source, const std::string& url) {
  // libpq's own message would quote the URL. It also takes the end of a password that holds @ or / for the host.
  const Handle<PQconninfoOption, PQconninfoFree> parsed(PQconninfoParse(url.c_str(), nullptr));
  for (const auto* option = parsed.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->val != nullptr) keywords_[option->keyword] = option->val;
  }
  const auto holds_at = [&](const char* key) {
    return keywords_.contains(key) && keywords_[key].find('@', 1) != std::string::npos;
  };
  if (!parsed || holds_at("host") || holds_at("port") || holds_at("dbname")) {
    throw source_error(source, "its URL is malformed, or has a parameter that libpq does not know",
                       "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with @ / ? % in a password as "
                       "%40 %2F %3F %25");
  }
}

std::string Address::location() const {
  const auto part = [&](const char* before, const char* key) {
    return keywords_.contains(key) ? before + keywords_.at(key) : "";
  };
  return "postgresql://" + part("", "host") + part(":", "port") + part("/", "dbname");
}

Connection::Connection(const Address& address, const Options& options, const std::stop_token& stop)
    : source_(options.source()), location_(address.location()) {
  auto keywords = address.keywords();
  keywords["client_encoding"] = "UTF8";
  keywords["fallback_application_name"] = "aques";
  keywords.try_emplace("keepalives_idle", "60");
  if (auto password = options.password()) keywords["password"] = std::move(*password);
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : keywords) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  keys.push_back(nullptr);

  const std::chrono::seconds timeout = options.connect_timeout();
  const auto patience = Patience::within(timeout, stop);
  const auto refused = [&](std::string_view cause) {
    return source_error(source_, std::format("cannot connect to {}: {}", location_, cause));
  };
  handle_.reset(PQconnectStartParams(keys.data(), values.data(), 0));
  PGconn* connection = handle_.get();
  PQsetNoticeProcessor(connection, [](void*, const char*) {}, nullptr);
  for (auto status = PGRES_POLLING_WRITING; status != PGRES_POLLING_OK; status = PQconnectPoll(connection)) {
    if (PQstatus(connection) == CONNECTION_BAD) throw refused(PQerrorMessage(connection));
    if (waiter_.wait(PQsocket(connection), events_for(status), patience) == 0) {
      throw refused(std::format("no answer within {}", timeout));
    }
  }
  if (PQserverVersion(connection) < oldest_server) throw refused("the server is older than PostgreSQL 12");
  PQsetnonblocking(connection, 1);
}

std::vector<Rows> Connection::run(const std::vector<Statement>& statements, const Patience& patience) {
  PGconn* connection = handle_.get();
  std::vector<Rows> answers;
  Result failure;
  try {
    drain(patience);
    if (PQenterPipelineMode(connection) == 0) lost();
    std::vector<const std::string*> preparing;  // For each result to come, the text that it prepares, if any.
    for (const auto& statement : statements) {
      std::vector<const char*> parameters;
      parameters.reserve(statement.parameters.size());
      for (const auto& parameter : statement.parameters) parameters.push_back(parameter.c_str());
      const auto count = static_cast<int>(parameters.size());
      if (statement.prepared) {
        const auto [entry, fresh] = prepared_.try_emplace(statement.sql, "aques" + std::to_string(++names_used_));
        if (fresh) {
          PQsendPrepare(connection, entry->second.c_str(), statement.sql.c_str(), 0, nullptr);
          preparing.push_back(&statement.sql);
        }
        PQsendQueryPrepared(connection, entry->second.c_str(), count, parameters.data(), nullptr, nullptr, 0);
      } else {
        PQsendQueryParams(connection, statement.sql.c_str(), count, nullptr, parameters.data(), nullptr, nullptr, 0);
      }
      preparing.push_back(nullptr);
    }
    if (PQpipelineSync(connection) == 0) lost();
    flush(patience);

    for (const std::string* text : preparing) {
      Result result = next_result(patience);
      if (!result || next_result(patience)) lost();
      const auto status = PQresultStatus(result.get());
      if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) {
        if (text == nullptr) answers.push_back(rows_of(result.get()));
        continue;
      }
      if (text != nullptr) prepared_.erase(*text);
      if (!failure) failure = std::move(result);
    }
    next_result(patience);
    if (PQexitPipelineMode(connection) == 0) lost();
  } catch (...) {
    // It may be waiting for a lock.
    if (!broken()) send_cancel(Patience::within(cancel_timeout));
    handle_.reset();
    throw;
  }
  if (failure) fail(failure.get());
  return answers;
}

void Connection::copy(const std::string& sql, const std::function<void(std::string_view)>& consume,
                      const std::stop_token& stop) {
  const Patience patience{stop};
  Result result;
  try {
    drain(patience);
    // Unlike a simple query, this can never be more than one statement.
    if (PQsendQueryParams(handle_.get(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) == 0) lost();
    flush(patience);
    result = next_result(patience);
    if (PQresultStatus(result.get()) == PGRES_COPY_OUT) {
      read_copy(consume, patience);
      result = next_result(patience);
    }
    if (PQresultStatus(result.get()) != PGRES_COMMAND_OK) fail(result.get());
    drain(patience);
  } catch (const ServerError&) {
    throw;
  } catch (...) {
    abandon_statement();
    throw;
  }
}

void Connection::post(const char* sql) noexcept {
  if (broken()) return;
  try {
    drain(Patience::within(cancel_timeout));
    if (PQsendQuery(handle_.get(), sql) == 0) lost();
  } catch (const std::exception&) {
    handle_.reset();
  }
}

void Connection::read_copy(const std::function<void(std::string_view)>& consume, const Patience& patience) {
  while (true) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(handle_.get(), &bytes, 1);
    if (size > 0) {
      const Handle<char, PQfreemem> owner(bytes);
      consume({bytes, static_cast<size_t>(size)});
    } else if (size == 0) {
      wait(POLLIN, patience);
    } else if (size == -1) {
      return;
    } else {
      lost();
    }
  }
}

void Connection::wait(short events, const Patience& patience) {
  if (broken()) lost();
  if (waiter_.wait(PQsocket(handle_.get()), events, patience) == 0) {
    throw source_error(source_, location_ + " does not answer");
  }
  if (PQconsumeInput(handle_.get()) == 0) lost();
}

void Connection::flush(const Patience& patience) {
  while (PQflush(handle_.get()) == 1) wait(POLLIN | POLLOUT, patience);
}

Connection::Result Connection::next_result(const Patience& patience) {
  while (PQisBusy(handle_.get()) != 0) wait(POLLIN, patience);
  return Result(PQgetResult(handle_.get()));
}

void Connection::drain(const Patience& patience) {
  flush(patience);
  while (const Result result = next_result(patience)) {
    if (broken()) break;
    if (PQresultStatus(result.get()) == PGRES_COPY_OUT) read_copy([](std::string_view) {}, patience);
  }
  if (broken()) lost();
}

bool Connection::send_cancel(const Patience& patience) {
  const Handle<PGcancelConn, PQcancelFinish> request(PQcancelCreate(handle_.get()));
  if (PQcancelStart(request.get()) == 0) return false;
  for (auto status = PGRES_POLLING_WRITING; status != PGRES_POLLING_OK; status = PQcancelPoll(request.get())) {
    if (status == PGRES_POLLING_FAILED) return false;
    if (waiter_.wait(PQcancelSocket(request.get()), events_for(status), patience) == 0) return false;
  }
  return true;
}

void Connection::abandon_statement() noexcept {
  const auto patience = Patience::within(cancel_timeout);
  while (!broken() && Patience::Clock::now() < patience.deadline && send_cancel(patience)) {
    try {
      return drain(Patience::within(cancel_interval));
    } catch (const std::exception&) {
      continue;
    }
  }
  handle_.reset();
}

void Connection::lost() {
  const std::string cause = handle_ ? std::string(": ") + PQerrorMessage(handle_.get()) : "";
  handle_.reset();
  throw source_error(source_, "lost the connection to " + location_ + cause);
}

void Connection::fail(const PGresult* result) {
  if (PQresultErrorField(result, PG_DIAG_SQLSTATE) == nullptr) lost();
  throw ServerError(source_error(source_, PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY)));
}

}  // namespace aques::sources::postgres

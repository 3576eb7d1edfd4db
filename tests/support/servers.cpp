#include "tests/support/servers.hpp"

#include <fcntl.h>
#include <libpq-fe.h>
#include <mysql.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace aques::testing {
namespace {

class Postgres : public Server {
 public:
  Postgres() : Server("postgres", "postgres") {}

  std::string url(const std::string& database) const override {
    return "postgresql://postgres@/" + database + "?port=5432&host=" + folder().string();
  }

  std::string execute(const std::string& database, const std::string& sql) const override {
    const std::unique_ptr<PGconn, decltype(&PQfinish)> connection(PQconnectdb(url(database).c_str()), PQfinish);
    PQsetNoticeProcessor(connection.get(), [](void*, const char*) {}, nullptr);
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(connection.get(), sql.c_str()), PQclear);
    const auto status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
      throw std::runtime_error(PQerrorMessage(connection.get()));
    }
    std::string rows;
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      for (int field = 0; field < PQnfields(result.get()); ++field) {
        rows.append(field > 0 ? "|" : row > 0 ? "\n" : "").append(PQgetvalue(result.get(), row, field));
      }
    }
    return rows;
  }
};

class Mysql : public Server {
 public:
  Mysql() : Server("mysql", "mysql") {}

  std::string url(const std::string& database) const override {
    return "mysql://root@localhost/" + database + "?socket=" + socket();
  }

  std::string execute(const std::string& database, const std::string& sql) const override {
    const std::unique_ptr<MYSQL, decltype(&mysql_close)> owner(mysql_init(nullptr), mysql_close);
    MYSQL* connection = owner.get();
    const auto check = [&](bool succeeded) {
      if (!succeeded) throw std::runtime_error(mysql_error(connection));
    };
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    check(mysql_real_connect(connection, "localhost", "root", "", database.c_str(), 0, socket().c_str(),
                             CLIENT_MULTI_STATEMENTS) != nullptr);
    check(mysql_real_query(connection, sql.data(), sql.size()) == 0);
    std::string rows;
    do {
      rows.clear();
      MYSQL_RES* result = mysql_store_result(connection);
      for (uint64_t row = 0; result != nullptr && row < mysql_num_rows(result); ++row) {
        MYSQL_ROW values = mysql_fetch_row(result);
        for (unsigned field = 0; field < mysql_num_fields(result); ++field) {
          rows.append(field > 0 ? "|" : row > 0 ? "\n" : "").append(values[field] != nullptr ? values[field] : "");
        }
      }
      mysql_free_result(result);
    } while (mysql_next_result(connection) == 0);
    check(mysql_errno(connection) == 0);
    return rows;
  }

 private:
  std::string socket() const { return folder() / "mysql.sock"; }
};

}  // namespace

Server::Server(const char* kind, std::string first_database) : first_database_(std::move(first_database)) {
  std::array<int, 2> input{};
  std::array<int, 2> output{};
  if (pipe2(input.data(), O_CLOEXEC) != 0 || pipe2(output.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  const std::array<const char*, 4> arguments{AQUES_SERVER_SCRIPT, kind, folder().c_str(), nullptr};
  posix_spawn(&script_, arguments[0], &actions, nullptr, const_cast<char* const*>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(input[0]);
  close(output[1]);
  lifeline_ = input[1];

  std::array<char, 16> line{};
  const bool ready = read(output[0], line.data(), line.size()) > 0;
  close(output[0]);
  if (!ready) throw std::runtime_error(std::string("could not start ") + kind + "; run the tests through ./dev");
}

Server::~Server() {
  close(lifeline_);
  waitpid(script_, nullptr, 0);
}

std::string Server::new_database() {
  std::string name = "test" + std::to_string(++databases_);
  execute(first_database_, "CREATE DATABASE " + name);
  return name;
}

Server& postgres() {
  static Postgres server;
  return server;
}

Server& mysql() {
  static Mysql server;
  return server;
}

}  // namespace aques::testing

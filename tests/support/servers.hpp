#pragma once

#include <sys/types.h>

#include <string>

#include "tests/support/temp_folder.hpp"

namespace aques::testing {

/// A real database server on a Unix socket, which lives as long as this object.
class Server {
 public:
  virtual ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  /// Makes an empty database and returns its name.
  std::string new_database();
  /// The URL by which the superuser reaches `database`.
  virtual std::string url(const std::string& database) const = 0;
  /// Runs statements, separated by semicolons, in one session. Throws if one fails. Returns the rows of the last,
  /// each on a line, with `|` between values.
  virtual std::string execute(const std::string& database, const std::string& sql) const = 0;

  /// The folder that holds its socket.
  const std::filesystem::path& folder() const { return folder_.path(); }

 protected:
  Server(const char* kind, std::string first_database);

 private:
  TempFolder folder_;
  std::string first_database_;
  pid_t script_ = 0;
  int lifeline_ = -1;
  int databases_ = 0;
};

/// This process's PostgreSQL server, started on first use. Users other than `postgres` need their password.
Server& postgres();
/// This process's MySQL server, started on first use.
Server& mysql();

}  // namespace aques::testing

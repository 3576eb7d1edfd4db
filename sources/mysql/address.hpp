#pragma once

#include <map>
#include <string>

namespace aques::sources::mysql {

/// The parts of `mysql://USER:PASSWORD@HOST:PORT/DATABASE?KEY=VALUE&...`.
struct Address {
  /// Throws if `url` is malformed or has an unknown parameter.
  Address(const std::string& source, const std::string& url);

  /// The URL without its user, password or settings.
  std::string location() const;
  /// Null if it was not given.
  const char* parameter(const std::string& key) const;

  std::string user;
  std::string password;
  std::string host;
  unsigned port = 0;
  std::string database;
  std::string ssl_mode = "PREFERRED";
  std::map<std::string, std::string> parameters;
};

}  // namespace aques::sources::mysql

#include "sources/source.hpp"

#include <fstream>

#include "sources/common/errors.hpp"
#include "sources/kinds.hpp"

namespace aques::sources {

std::unique_ptr<Source> make_source(const SourceSettings& settings, const sql::EngineSettings& limits) {
  const std::string& url = settings.url;
  if (const size_t end = url.find("://"); end != std::string::npos) {
    const std::string scheme = url.substr(0, end);
    if (scheme == "postgresql" || scheme == "postgres") return make_postgres(settings);
    if (scheme == "mysql" || scheme == "mariadb") return make_mysql(settings);
    throw source_error(settings.name, "cannot read a URL that starts with " + scheme + "://",
                       "give postgresql://..., mysql://..., or the path of a database, file, glob or folder");
  }
  if (url.empty()) throw source_error(settings.name, "its URL is empty");
  if (url.contains("password=")) {  // Taken for a path, it would be repeated in every error.
    throw source_error(settings.name, "its address is not a URL",
                       "write it as postgresql://user:password@host/database");
  }

  // Both kinds of database are often called .db, so the name decides only for a file that has no content yet.
  std::string magic(16, '\0');
  std::error_code ignored;
  if (std::filesystem::is_regular_file(url, ignored)) std::ifstream(url, std::ios::binary).read(magic.data(), 16);
  if (magic.starts_with("SQLite format 3")) return make_sqlite(settings);
  if (magic.substr(8, 4) == "DUCK" && magic.back() == '\0') return make_duckdb(settings, limits);
  const auto extension = std::filesystem::path(url).extension();
  if (extension == ".duckdb" || extension == ".ddb") return make_duckdb(settings, limits);
  if (extension == ".db" || extension == ".sqlite" || extension == ".sqlite3") return make_sqlite(settings);
  return make_files(settings, limits);
}

}  // namespace aques::sources

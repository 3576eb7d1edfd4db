// Runs each file in cases/ against fresh sources called pg, my, lite, duck and files. Its lines are:
//   pg> SQL      runs at that source; several sources are written as pg,my>
//   files> SQL   runs in DuckDB, with @ standing for that source's folder
//   each pg my   runs the queries that follow once for each of these sources, with @ standing for it
//   ? SQL        a query, which the lines that follow are about, with pushdown on and off
//   = 1|x;2|y    its rows, in order
//   ! a, b       words that its error must hold
//   pushed       the sources compute all of it, but for a last sort
//   moves 3      the sources send no more rows than this
//   here filter  this operator is not sent to them
// A line that starts with a space continues the one before.
#include <doctest/doctest.h>

#include <duckdb/common/string_util.hpp>

#include <fstream>

#include "tests/exactness/client.hpp"
#include "tests/support/database_files.hpp"
#include "tests/support/program.hpp"
#include "tests/support/servers.hpp"

namespace aques::testing {
namespace {

using duckdb::StringUtil;

std::vector<std::string> lines_of(const std::filesystem::path& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(' ')) {
      lines.back() += line;
    } else if (!line.empty() && !line.starts_with('#')) {
      lines.push_back(line);
    }
  }
  return lines;
}

class Script {
 public:
  Script() {
    set_up("lite", "PRAGMA user_version = 1");
    set_up("duck", "");
    folder_.write("files/one.csv", "n\n1\n");
    client_.emplace(cli::Settings{.sources = {{"pg", postgres().url(postgres_)},
                                              {"my", mysql().url(mysql_)},
                                              {"lite", folder_.path() / "lite"},
                                              {"duck", folder_.path() / "duck"},
                                              {"files", folder_.path() / "files"}}});
  }

  void run(const std::string& line) {
    const std::string word = line.substr(0, line.find(' '));
    const std::string rest = line.substr(std::min(word.size() + 1, line.size()));
    if (word.ends_with('>')) {
      for (const auto& source : StringUtil::Split(word.substr(0, word.size() - 1), ',')) set_up(source, rest);
    } else if (word == "each") {
      sources_ = StringUtil::Split(rest, ' ');
    } else if (word == "?") {
      query_ = rest;
    } else {
      for (const auto& source : query_.contains('@') ? sources_ : duckdb::vector<std::string>{""}) {
        const std::string sql = StringUtil::Replace(query_, "@", source);
        INFO(sql);
        CHECK_NOTHROW(check(sql, word, rest));
      }
    }
  }

 private:
  void set_up(const std::string& source, const std::string& sql) {
    if (source == "pg") postgres().execute(postgres_, sql);
    if (source == "my") mysql().execute(mysql_, sql);
    if (source == "lite") run_sqlite(folder_.path() / source, "PRAGMA synchronous = OFF;" + sql);
    if (source == "duck") run_duckdb(folder_.path() / source, sql);
    if (source == "files")
      run_duckdb(folder_.path() / "scratch", StringUtil::Replace(sql, "@", folder_.path() / source));
  }

  void check(const std::string& sql, const std::string& word, const std::string& expected) {
    if (word == "pushed" || word == "here") {
      const std::string local = client_->local_operators(sql);
      INFO("operators here: ", local);
      CHECK((word == "here" ? local.contains(expected) : local.empty() || local == "order by"));
      return;
    }
    if (word == "moves") {
      CHECK(client_->rows_moved(sql) <= std::stoul(expected));
      return;
    }
    REQUIRE((word == "=" || word == "!"));
    for (const bool pushdown : {true, false}) {
      CAPTURE(pushdown);
      if (word == "=") {
        CHECK(text_of(client_->ask(sql, pushdown)) == expected);
        continue;
      }
      for (const auto& part : StringUtil::Split(expected, ", ")) {
        CHECK_THROWS_WITH(client_->ask(sql, pushdown), doctest::Contains(part.c_str()));
      }
    }
  }

  TempFolder folder_;
  std::string postgres_ = postgres().new_database();
  std::string mysql_ = mysql().new_database();
  std::optional<Client> client_;
  duckdb::vector<std::string> sources_;
  std::string query_;
};

TEST_CASE("a query has one answer, wherever it runs") {
  size_t lines = 0;
  for (const auto& entry : std::filesystem::directory_iterator(project_folder() / "tests/exactness/cases")) {
    INFO(entry.path().filename().string());
    Script script;
    for (const auto& line : lines_of(entry.path())) {
      script.run(line);
      ++lines;
    }
  }
  CHECK(lines > 0);
}

}  // namespace
}  // namespace aques::testing

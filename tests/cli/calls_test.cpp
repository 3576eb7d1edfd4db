// Help, wrong calls and wrong SQL.
#include "tests/cli/checks.hpp"

namespace aques::testing {
namespace {

TEST_CASE("every command has help with an example of itself") {
  for (const Words& words : std::vector<Words>{{"query"},
                                               {"init"},
                                               {"source", "add"},
                                               {"source", "list"},
                                               {"source", "remove"},
                                               {"id"},
                                               {"peer", "add"},
                                               {"peer", "list"},
                                               {"peer", "remove"},
                                               {"serve"},
                                               {"status"}}) {
    std::string call = "\n  aques ";
    for (const auto& word : words) call += word + " ";
    CAPTURE(call);
    CHECK(output_of(words + Words{"--help"}).contains(call));
  }
  CHECK(output_of({"--version"}).starts_with("aques 0."));
}

TEST_CASE("a wrong call exits with 2 and names what is wrong") {
  CHECK(run_aques({}).status == 2);
  const std::vector<std::pair<Words, std::string>> calls{
      {{"qeury"}, "unknown command \"qeury\""},
      {{"source", "ad"}, "unknown command \"ad\""},
      {{"query"}, "no query"},
      {{"query", "--fromat", "csv", "SELECT 1"}, "--fromat"},
      {{"query", "--format", "xml", "SELECT 1"}, "xml"},
      {{"query", "-o", "report.xlsx", "SELECT 1"}, "xlsx"},
      {{"query", "-f", "a.sql", "SELECT 1"}, "--file"},
      {{"query", "--node", "a", "-s", "b=c", "SELECT 1"}, "--node"},
      {{"query", "-s", "sales.csv", "SELECT 1"}, "needs a name"},
      {{"query", "-s", "a=x.csv", "-s", "A=y.csv", "SELECT 1"}, "already a source"},
      {{"query", "-s", "a=x.csv", "--option", "b.header=true", "SELECT 1"}, "--option"},
      {{"query", "--timeout", "soon", "SELECT 1"}, "--timeout"},
      {{"init", "a"}, "--name"},
      {{"init", "a", "--name", "two words"}, "two words"},
      {{"init", "a", "--name", "a", "--port", "65535"}, "port"},
      {{"init", "a", "--name", "a", "--advertise", "host"}, "HOST:PORT"},
      {{"peer", "add", "a", "nonsense"}, "not a node's id"}};
  const TempFolder folder;
  for (const auto& [words, cause] : calls) check_refused_in_one_line(run_aques(words, {folder.path()}), cause, 2);
  CHECK(count_entries(folder.path()) == 0);
}

TEST_CASE("a wrong call does not repeat a password") {
  const std::string url = "postgresql://me:swordfish@127.0.0.1/db?sslmode=require";
  for (const Words& words : {Words{"query", "-s", url, "SELECT 1"}, Words{"query", "SELECT 1", "a=" + url}}) {
    const Outcome outcome = run_aques(words);
    CHECK(outcome.status == 2);
    CHECK_FALSE(outcome.err.contains("swordfish"));
  }
}

TEST_CASE("wrong SQL gets its position and a suggestion") {
  const TempFolder folder;
  const Words query{"query", "-s", "crm=" + folder.write("customers.csv", "id,name\n1,Ana\n").string()};

  const Outcome table = run_aques(query + Words{"SELECT * FROM custmers"});
  check_refused(table, "custmers");
  CHECK(table.err.contains("\n  SELECT * FROM custmers\n                ^\nhint: "));
  CHECK(table.err.contains("crm.customers"));

  const Outcome column = run_aques(query + Words{"SELECT id,\n\t'日本', nmae\nFROM customers"});
  check_refused(column, "nmae");
  CHECK(column.err.contains("\n  line 2:  '日本', nmae\n                   ^\nhint: "));
  CHECK(column.err.contains("name"));

  const Outcome syntax = run_aques(query + Words{"SELECT 'é' FROM customers WHERE WHERE"});
  check_refused(syntax, "syntax error");
  CHECK(syntax.err.contains("WHERE WHERE\n" + std::string(34, ' ') + "^\n"));
}

TEST_CASE("SQL comes from a file or from standard input") {
  const TempFolder folder;
  const std::string sql = "\xef\xbb\xbf-- saved on Windows\r\nSELECT 7 AS n;\r\n";
  CHECK(output_of({"query", "--format", "csv", "-f", folder.write("q.sql", sql)}) == "n\n7\n");
  CHECK(output_of({"query", "--format", "csv", "-f", "-"}, {.input = sql}) == "n\n7\n");
  check_refused_in_one_line(run_aques({"query", "-f", "absent.sql"}), "absent.sql");
  check_refused_in_one_line(run_aques({"query", "-f", folder.path()}), "directory");
}

TEST_CASE("a missing file is named") {
  check_refused_in_one_line(run_aques({"query", "-s", "a=absent.csv", "SELECT * FROM a.absent"}), "absent.csv");
  check_refused_in_one_line(run_aques({"query", "-s", "a=absent.csv", "SELECT * FROM absent"}), "absent.csv");
}

TEST_CASE("an option reaches its source") {
  const TempFolder folder;
  const Words query{"query",
                    "--format",
                    "csv",
                    "-s",
                    "log=" + folder.write("days.csv", "day\n03/04/2024\n").string(),
                    "SELECT day FROM days"};
  const Outcome ambiguous = run_aques(query);
  CHECK(ambiguous.status == 1);
  CHECK(ambiguous.err.contains("date_format"));
  CHECK(output_of(query + Words{"--option", "log.date_format=%d/%m/%Y"}) == "day\n2024-04-03\n");
}

}  // namespace
}  // namespace aques::testing

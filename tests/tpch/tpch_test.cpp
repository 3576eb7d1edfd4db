#include <doctest/doctest.h>

#include <format>

#include "cli/read_file.hpp"
#include "tests/support/program.hpp"
#include "tests/support/reference.hpp"

namespace aques::testing {
namespace {

constexpr int query_count = 22;

std::string read(const std::string& name) { return cli::read_file(project_folder() / "tests/tpch" / name); }

TEST_CASE("the 22 TPC-H queries give DuckDB's answers over PostgreSQL, SQLite and files at two nodes") {
  Reference reference;
  reference.execute("SET VARIABLE scale = 0.01;" + read("schema.sql") + read("generate.sql"));

  const std::string database = postgres().new_database();
  for (const char* table : {"orders", "lineitem"}) reference.copy(table, postgres(), database);
  postgres().execute(database, "CREATE INDEX ON lineitem (l_orderkey); CREATE INDEX ON lineitem (l_partkey); ANALYZE");
  const TempFolder crm;
  for (const char* table : {"customer", "nation", "region"}) reference.copy_to_sqlite(table, crm.path() / "crm.sqlite");
  const TempFolder files;
  for (const char* table : {"part", "partsupp", "supplier"}) {
    reference.execute(std::format("COPY {0} TO '{1}/{0}.parquet'", table, files.path().string()));
  }

  TestNode office("office");
  TestNode depot("depot");
  office.add_source("crm", crm.path() / "crm.sqlite", {"--share"});
  office.add_source("supply", files.path(), {"--share"});
  depot.add_source("sales", postgres().url(database), {"--share"});
  link(office, depot);
  office.start();
  depot.start();
  office.await("lineitem");
  depot.await("region");
  depot.await("part");

  for (int number = 1; number <= query_count; ++number) {
    CAPTURE(number);
    const std::string sql = read(std::format("queries/{:02}.sql", number));
    // An empty answer would prove little.
    const std::string answer = reference.execute(sql);
    REQUIRE((!answer.empty() && answer != "NULL\n"));
    for (const Words& call : {office.asking(sql), depot.asking(sql), office.asking(sql) + Words{"--no-pushdown"}}) {
      const Outcome outcome = run_aques(call);
      CHECK(outcome.err == "");
      CHECK(reference.difference(sql, outcome.out) == "");
    }
  }
}

}  // namespace
}  // namespace aques::testing

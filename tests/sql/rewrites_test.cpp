#include <doctest/doctest.h>

#include <algorithm>
#include <format>

#include "cli/read_file.hpp"
#include "sql/error.hpp"
#include "tests/sql/lab.hpp"

namespace aques::testing {
namespace {

std::string read(const std::string& name) { return cli::read_file(std::filesystem::path(AQUES_TESTS_FOLDER) / name); }

Lab& shop() {
  static Lab lab(read("sql/shop.sql"));
  return lab;
}

/// The answer is DuckDB's, and no more than `most` rows leave the sources for it.
void check(const std::string& sql, uint64_t most = UINT64_MAX) {
  CAPTURE(sql);
  std::string answer;
  CHECK_NOTHROW(answer = shop().answer(sql));
  CHECK(answer == shop().expected(sql));
  CHECK(shop().rows_moved() <= most);
}

/// One source computes the whole answer.
void check_pushed(const std::string& sql) {
  const std::string expected = shop().expected(sql);
  check(sql, static_cast<uint64_t>(std::ranges::count(expected, '\n')));
  const sql::Plan plan = shop().plan(sql);
  std::string local;
  for (const auto& step : plan.local) local += "\n" + step.name + ": " + step.reason;
  CHECK_MESSAGE(plan.fragments.size() == 1, sql, local);
}

TEST_CASE("a source runs every kind of operator over its own tables") {
  check_pushed("SELECT id, price * 2 FROM sale WHERE day < DATE '2026-01-03' AND buyer IN (7, 14, 0)");
  check_pushed("SELECT count(*) FROM sale");
  check_pushed("SELECT 1 FROM (SELECT count(*) FROM sale)");
  check_pushed(
      "SELECT maker, sum(price), avg(quantity), count(DISTINCT buyer) FROM sale JOIN a.item USING (item) GROUP BY 1 "
      "HAVING min(id) < 3");
  check_pushed("SELECT item % 3, count(*) FILTER (quantity > 2) FROM sale GROUP BY 1");
  check_pushed(
      "SELECT maker, item, sum(id), grouping(item) FROM sale JOIN a.item USING (item) GROUP BY ROLLUP (maker, item)");
  check_pushed(
      "SELECT i.item, s.id, s.one FROM a.item i LEFT JOIN (SELECT *, 1 AS one FROM sale WHERE id < 4) s USING (item)");
  check_pushed(
      "SELECT i.item, s.id FROM (FROM a.item WHERE maker = 1) i FULL JOIN (FROM sale WHERE id < 4) s ON s.item = "
      "i.item");
  check_pushed("SELECT i.item, s.id FROM (FROM sale WHERE id < 4) s RIGHT JOIN a.item i ON s.item = i.item");
  check_pushed("SELECT label FROM a.item WHERE item IN (SELECT item FROM sale WHERE id < 5)");
  check_pushed("SELECT label FROM a.item WHERE item NOT IN (SELECT quantity FROM sale)");
  check_pushed("SELECT label FROM a.item i WHERE NOT EXISTS (FROM sale s WHERE s.item = i.item AND s.id < 7)");
  check_pushed("SELECT label FROM a.item i WHERE maker = 0 OR EXISTS (FROM sale s WHERE s.item = i.item AND id < 3)");
  check_pushed(
      "SELECT id FROM sale s WHERE id < 90 AND price > (SELECT avg(price) FROM sale t WHERE t.buyer = s.buyer)");
  check_pushed("SELECT id FROM sale WHERE price = (SELECT max(price) FROM sale)");
  check_pushed("SELECT DISTINCT quantity FROM sale");
  check_pushed(
      "SELECT id FROM (SELECT id, rank() OVER (PARTITION BY item ORDER BY price DESC, id) r FROM sale) WHERE r = 1");
  check_pushed("SELECT item FROM sale WHERE id < 3 UNION SELECT maker FROM a.item");
  check_pushed("SELECT item FROM a.item EXCEPT SELECT quantity FROM sale");
  check_pushed("SELECT id FROM sale ORDER BY quantity DESC NULLS FIRST, id LIMIT 5 OFFSET 700");
  check_pushed(
      "WITH t AS (SELECT item, sum(price) s FROM sale GROUP BY 1) SELECT item FROM t WHERE s = (SELECT max(s) FROM t)");
}

TEST_CASE("an expression that stays here keeps nothing else here") {
  check("SELECT id FROM sale WHERE id < 10 AND reverse(day::VARCHAR) LIKE '1%'", 10);
  check("SELECT id FROM sale JOIN a.item USING (item) WHERE id < 100 AND maker = 1 AND reverse(label) LIKE '1%'", 25);
  check("SELECT reverse(label), id FROM sale JOIN a.item USING (item) ORDER BY id DESC LIMIT 3", 3);
  check("SELECT reverse(item::VARCHAR), sum(price) FROM sale GROUP BY 1", 20);
  check("SELECT id FROM sale WHERE (id < 5 AND reverse(day::VARCHAR) LIKE '1%') OR id = 77", 6);
}

TEST_CASE("a source's tables are joined there, wherever the query names them") {
  const std::string sql =
      "SELECT name, label FROM sale s JOIN buyer b ON b.buyer = s.buyer JOIN a.item i ON i.item = s.item WHERE maker = "
      "1 AND id < 40";
  check(sql, 70);
  CHECK(shop().plan(sql).fragments.size() == 2);
  check("SELECT count(*) FROM a.item x, a.item y, town WHERE x.maker = town AND y.item = town");
}

TEST_CASE("a source is told what follows for it from predicates over several") {
  check(
      "SELECT id FROM sale s, buyer b WHERE (s.buyer = b.buyer AND id < 9 AND town = 1) OR (s.buyer = b.buyer AND id > "
      "2990 AND town = 3)",
      40);
  const std::string sql =
      "SELECT b.name FROM buyer b JOIN town t USING (town) "
      "WHERE EXISTS (FROM buyer o WHERE o.town = t.town AND o.buyer = b.friend)";
  check(sql);
  CHECK(shop().plan(sql).fragments.size() == 2);
}

TEST_CASE("join keys go to the other side wherever that keeps the answer") {
  check("SELECT id FROM sale JOIN buyer USING (buyer) WHERE name = 'buyer 7'", 60);
  check("SELECT id FROM sale JOIN buyer USING (buyer) JOIN town t USING (town) WHERE t.name = 'town 1'", 600);
  check("SELECT id FROM sale JOIN rebate USING (buyer, item)", 40);
  check("SELECT id FROM sale JOIN buyer USING (buyer) WHERE name = 'nobody'", 0);
  check("SELECT name, id FROM buyer LEFT JOIN sale USING (buyer) WHERE name IN ('buyer 7', 'buyer 5', 'buyer 58')", 63);
  check("SELECT name FROM buyer b WHERE name < 'buyer 12' AND NOT EXISTS (FROM sale s WHERE s.buyer = b.buyer)", 10);
  check("SELECT name, (SELECT max(id) FROM sale s WHERE s.buyer = b.buyer) FROM buyer b WHERE name = 'buyer 7'", 60);
  check(
      "SELECT id FROM sale s JOIN (FROM buyer WHERE name IN ('buyer 5', 'buyer 7')) b ON s.buyer IS NOT DISTINCT FROM "
      "b.buyer",
      120);
}

TEST_CASE("and nowhere else") {
  check("SELECT id, name FROM sale LEFT JOIN (FROM buyer WHERE town = 1) b USING (buyer)");
  check("SELECT id, name FROM sale FULL JOIN (FROM buyer WHERE town = 1) b USING (buyer)");
  check("SELECT id FROM sale WHERE buyer NOT IN (SELECT buyer FROM buyer WHERE town = 1)");
  check("SELECT name, buyer IN (SELECT buyer FROM sale) FROM buyer WHERE buyer IS NULL OR buyer = 58");
  check("SELECT id FROM (FROM sale ORDER BY id LIMIT 100) JOIN buyer USING (buyer) WHERE town = 1");
  check("SELECT id, r FROM (SELECT *, rank() OVER (ORDER BY id) r FROM sale) JOIN buyer USING (buyer) WHERE town = 1");
  check(
      "SELECT name, s FROM (SELECT buyer, sum(id) s FROM sale GROUP BY ROLLUP (buyer)) t JOIN buyer b ON b.buyer IS "
      "NOT DISTINCT FROM t.buyer WHERE town = 5");
}

TEST_CASE("aggregates are computed in parts below joins and unions") {
  check(
      "SELECT town, sum(price), count(*), min(day), avg(quantity), avg(price) FROM sale JOIN buyer USING (buyer) GROUP "
      "BY 1",
      120);
  check("SELECT name, count(id), count(*), sum(price) FROM buyer LEFT JOIN sale USING (buyer) GROUP BY 1", 120);
  check("SELECT name, sum(coalesce(price, 1)) FROM buyer LEFT JOIN sale USING (buyer) GROUP BY 1");
  check("SELECT count(*), sum(price) FROM sale JOIN buyer USING (buyer) WHERE name = 'nobody'");
  check(
      "SELECT item, avg(price), count(*) FROM (SELECT item, price FROM sale UNION ALL SELECT item, price FROM "
      "old_sale) GROUP BY 1",
      40);
  check(
      "SELECT count(*), max(id) FROM (SELECT id FROM sale UNION ALL SELECT id FROM old_sale UNION ALL SELECT item FROM "
      "c.item)",
      3);
  check(
      "SELECT item, buyer, sum(price) FROM (SELECT item, buyer % 2 AS buyer, price FROM sale UNION ALL SELECT item, 0, "
      "price FROM old_sale) GROUP BY CUBE (1, 2)");
}

TEST_CASE("repeats that do not count are not sent") {
  check("SELECT item FROM sale INTERSECT SELECT item FROM old_sale", 40);
  check("SELECT DISTINCT town, item % 2 FROM sale JOIN buyer USING (buyer)", 1200);
  check("SELECT quantity FROM sale EXCEPT SELECT town FROM old_sale JOIN buyer USING (buyer)", 130);
}

TEST_CASE("equal fragments are read once") {
  check("SELECT count(*) FROM buyer x JOIN sale ON sale.buyer = x.buyer JOIN buyer y ON y.buyer = sale.item");
  const std::string twice =
      "SELECT name, town FROM buyer UNION ALL SELECT name, town FROM c.town UNION ALL SELECT name, town FROM buyer";
  check(twice, 65);
  CHECK(shop().plan(twice).fragments.size() == 2);
  // Keys that suit one of them take no rows from the other.
  check(
      "SELECT x.name FROM buyer x JOIN c.town ON x.buyer = town.town UNION ALL SELECT name || buyer FROM (FROM buyer "
      "UNION ALL BY NAME FROM c.item)");
}

TEST_CASE("EXISTS with more than an equality tells rows of one key apart") {
  for (const char* test : {"EXISTS", "NOT EXISTS"}) {
    for (const char* table : {"sale", "old_sale"}) {
      check(
          std::format("SELECT item FROM a.item i WHERE {} (FROM {} s WHERE s.item = i.maker AND s.buyer + 12 < i.item)",
                      test, table));
    }
  }
}

TEST_CASE("what may fail is not computed for rows that a join drops") {
  check("SELECT sum(ln(2 - item)) FROM (FROM sale WHERE item > 0) JOIN (SELECT item FROM c.item) USING (item)");
  const std::string early =
      shop().plan("SELECT sum(day::VARCHAR::INTEGER) FROM sale JOIN c.item USING (item)").fragments[0].sql;
  CHECK_FALSE(early.contains("sum("));
}

TEST_CASE("a chain of projections is not expanded without bound") {
  std::string chain = "SELECT item, id AS x FROM sale JOIN buyer USING (buyer)";
  for (int step = 0; step < 30; ++step)
    chain = "SELECT item, CASE WHEN x > 9 THEN x - 1 ELSE x + 2 END AS x FROM (" + chain + ")";
  check("SELECT item, sum(x) FROM (" + chain + ") GROUP BY 1");
  check("SELECT x FROM (" + chain + ") ORDER BY x LIMIT 1");
}

TEST_CASE("a scalar subquery's value is a key") {
  check("SELECT id FROM sale WHERE item = (SELECT item FROM c.item)", 151);
  check("SELECT id FROM sale WHERE item = (SELECT item FROM c.item WHERE label = 'none')", 0);
}

TEST_CASE("limits go below unions and left joins") {
  check("SELECT id FROM (SELECT id FROM sale UNION ALL SELECT id FROM old_sale) ORDER BY id DESC LIMIT 3 OFFSET 2", 10);
  check("SELECT id, name FROM sale LEFT JOIN buyer USING (buyer) ORDER BY id LIMIT 4", 8);
  check("SELECT count(*) FROM (SELECT id FROM sale UNION ALL SELECT id FROM old_sale LIMIT 7)", 14);
}

TEST_CASE("what only DuckDB runs is answered here") {
  check(
      "WITH RECURSIVE chain(b, n) AS (SELECT 30::BIGINT, 0 UNION ALL SELECT friend, n + 1 FROM chain JOIN buyer ON "
      "buyer = b WHERE n < 4) FROM chain");
  check(
      "SELECT list(id ORDER BY id DESC)[1], median(price), quantile_disc(id, 0.25), string_agg(DISTINCT item::VARCHAR, "
      "'' ORDER BY item::VARCHAR) FROM sale");
  check(
      "SELECT list_transform([id, item], x -> x + quantity), {'a': day, 'b': [price]}, map([1], [id]), [id, "
      "item]::INTEGER[2] FROM sale WHERE id < 9");
  check("SELECT id, unnest([item, buyer]) FROM sale WHERE id < 4");
  check("SELECT id, n FROM sale, range(quantity) t(n) WHERE id < 6");
  check("SELECT s.id, b.buyer FROM (FROM sale WHERE id < 30) s ASOF JOIN buyer b ON s.id >= b.buyer");
  check("SELECT DISTINCT ON (item) item, id FROM sale ORDER BY item, price DESC, id");
  check(
      "PIVOT (SELECT item % 2 AS odd, quantity, price FROM sale) ON odd IN (0, 1) USING sum(price) GROUP BY quantity");
  check("UNPIVOT (SELECT id, buyer, item FROM sale WHERE id < 3) ON buyer, item");
  check("SELECT name FROM town WHERE name COLLATE NOCASE = 'TOWN 1'");
  check("SELECT town FROM town WHERE town > ANY (SELECT town FROM buyer b WHERE b.friend = town.town)");
  check("SELECT (SELECT name FROM buyer WHERE buyer = town.town) FROM town");
  check("SELECT count(*) FROM sale POSITIONAL JOIN town");
  check("SELECT column_name, max FROM (SUMMARIZE town)");
  check("SELECT id FROM sale WHERE false");
  check("SELECT * FROM (VALUES (1, 'x'), (NULL, 'y')) v(town, tag) LEFT JOIN town USING (town)");
  check(
      "SELECT strftime(day, '%d %b'), regexp_replace(day::VARCHAR, '-', '/', 'g'), round(price, 1), day + INTERVAL 1 "
      "MONTH, to_json(id) FROM sale WHERE id < 3");
  CHECK_THROWS(shop().answer("SELECT (SELECT id FROM sale)"));
}

TEST_CASE("a window here does not take quadratic time") {
  check(
      "SELECT sum(s), max(m) FROM (SELECT sum(n) OVER (ORDER BY n) AS s, avg(n) OVER () AS m FROM range(1000000) "
      "t(n))");
}

TEST_CASE("a window over all rows is right where its first input is empty") {
  const std::string rows = "(SELECT town FROM c.town WHERE hash(town) = 1 UNION ALL SELECT item FROM a.item)";
  CHECK(shop().answer("SELECT DISTINCT count(*) OVER (), sum(town) OVER () FROM " + rows) == "20|190|\n");
}

TEST_CASE("tables are named by their source, or by themselves where that is clear") {
  check("SELECT a.item.label, c.item.label FROM a.item JOIN c.item ON a.item.item = c.item.item");
  check("SELECT a.sale.id, sale.item FROM A.Sale WHERE id = 1");
  check("WITH sale AS (SELECT id FROM sale WHERE id < 2) SELECT * FROM sale");
  CHECK_THROWS_WITH(shop().plan("FROM item"), "more than one table is called \"item\"");
}

TEST_CASE("queries of one shape get each its own answer") {
  for (const char* name : {"buyer 7", "buyer 14", "it''s", "buyer 7"}) {
    check(std::format("SELECT id FROM sale JOIN buyer USING (buyer) WHERE name = '{}' AND item = 1", name), 10);
    check(std::format("SELECT buyer FROM (SELECT buyer, reverse(name) r FROM buyer LIMIT 99) WHERE r = reverse('{}')",
                      name));
  }
  check("SELECT buyer FROM buyer WHERE name = 'a' || chr(0)");
  const std::string clock = "SELECT now() FROM town WHERE town = 1";
  CHECK(shop().answer(clock) != shop().answer(clock));
}

TEST_CASE("TPC-H has DuckDB's answers over three sources") {
  std::string setup = "SET search_path = 'main'; SET VARIABLE scale = 0.01;" + read("tpch/schema.sql") +
                      read("tpch/generate.sql") + ";";
  for (const std::string table :
       {"a.orders", "a.lineitem", "b.part", "b.partsupp", "b.supplier", "c.customer", "c.nation", "c.region"}) {
    setup += std::format("CREATE TABLE {} AS FROM main.{};", table, table.substr(2));
  }
  Lab lab(setup);
  for (int number = 1; number <= 22; ++number) {
    CAPTURE(number);
    const std::string sql = read(std::format("tpch/queries/{:02}.sql", number));
    std::string answer;
    CHECK_NOTHROW(answer = lab.answer(sql));
    CHECK(answer == lab.expected(sql));
  }
}

}  // namespace
}  // namespace aques::testing

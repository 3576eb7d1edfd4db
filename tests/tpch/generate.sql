-- Fills the tables of schema.sql with data shaped like TPC-H's, the same on every run. Scale 1 has 6 million line
-- items. Values that the queries look for are more common than in TPC-H, so that each finds rows at scale 0.01.
--
--   duckdb tpch.duckdb -c "SET VARIABLE scale = 0.01" -f schema.sql -f generate.sql

CREATE TEMP MACRO scaled(n) AS (n * getvariable('scale'))::BIGINT;
CREATE TEMP MACRO uniform(seed, purpose, low, high) AS
  low + (hash(hash(seed) // 2 + hash(purpose) // 2) % (high - low + 1)::UBIGINT)::INTEGER;
CREATE TEMP MACRO money(seed, purpose, low, high) AS uniform(seed, purpose, low * 100, high * 100) * 0.01;
CREATE TEMP MACRO pick(seed, purpose, choices) AS choices[uniform(seed, purpose, 1, len(choices))];
CREATE TEMP MACRO numbered(prefix, n) AS printf('%s#%09d', prefix, n);
CREATE TEMP MACRO phone(seed, nation) AS
  printf('%d-%d-%d-%d', nation + 10, uniform(seed, 'area', 100, 999), uniform(seed, 'exchange', 100, 999),
         uniform(seed, 'line', 1000, 9999));
CREATE TEMP MACRO address(seed) AS md5(seed::VARCHAR)[:uniform(seed, 'address', 10, 32)];
CREATE TEMP MACRO colour(seed, purpose) AS pick(seed, purpose, [
  'amber', 'azure', 'beige', 'black', 'blue', 'coral', 'cream', 'forest', 'green', 'ivory', 'khaki', 'lemon', 'navy',
  'olive', 'peach', 'plum', 'rose', 'slate', 'tan', 'white']);
CREATE TEMP MACRO retail_price(part) AS (90000 + part // 10 % 20001 + 100 * (part % 1000)) * 0.01;
CREATE TEMP MACRO supplier_of(part, i) AS
  (part + i * (scaled(10000) // 4 + (part - 1) // scaled(10000) % 5)) % scaled(10000) + 1;

-- A comment is a stretch of one long text, as in TPC-H.
SET VARIABLE prose = (
  SELECT string_agg(pick(i, 'word', [
    'about', 'accounts', 'across', 'after', 'against', 'along', 'balances', 'beside', 'briskly', 'crates', 'daily',
    'deposits', 'early', 'express', 'final', 'freight', 'gently', 'invoices', 'late', 'ledgers', 'nightly', 'orders',
    'overdue', 'packages', 'pallets', 'pending,', 'quietly', 'regular', 'requests', 'rest.', 'settle', 'ship',
    'slowly', 'special', 'stall', 'the', 'travel', 'under', 'urgent', 'wait;']), ' ' ORDER BY i)
  FROM range(200000) t(i));
CREATE TEMP TABLE passages AS
  SELECT i AS passage, text[(i % 4000) + 1:(i % 4000) + 200] AS text
  FROM (SELECT block, getvariable('prose')[block * 4000 + 1:block * 4000 + 4200] AS text FROM range(250) b(block))
  JOIN range(1000000) t(i) ON block = i // 4000
  WHERE i < scaled(1000000);
CREATE TEMP MACRO remark(seed, purpose, shortest, longest) AS (
  SELECT trim(text[:uniform(seed, 'length', shortest, longest)]) FROM passages
  WHERE passage = uniform(seed, purpose, 0, least(scaled(1000000), 1000000) - 1));

INSERT INTO region
SELECT i, ['AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'MIDDLE EAST'][i + 1], remark(i, 'region', 31, 115)
FROM range(5) t(i) ORDER BY i;

INSERT INTO nation
SELECT i,
  ['ALGERIA', 'ARGENTINA', 'BRAZIL', 'CANADA', 'EGYPT', 'ETHIOPIA', 'FRANCE', 'GERMANY', 'INDIA', 'INDONESIA', 'IRAN',
   'IRAQ', 'JAPAN', 'JORDAN', 'KENYA', 'MOROCCO', 'MOZAMBIQUE', 'PERU', 'CHINA', 'ROMANIA', 'SAUDI ARABIA', 'VIETNAM',
   'RUSSIA', 'UNITED KINGDOM', 'UNITED STATES'][i + 1],
  [0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1][i + 1],
  remark(i, 'nation', 31, 114)
FROM range(25) t(i) ORDER BY i;

INSERT INTO supplier
SELECT i, numbered('Supplier', i), address(-i), i % 25, phone(-i, i % 25), money(i, 'supplier', -999, 9999),
  remark(i, 'supplier', 25, 70) || if(i % 23 = 0, ' Customer sent Complaints', '')
FROM range(1, scaled(10000) + 1) t(i) ORDER BY i;

INSERT INTO customer
SELECT i, numbered('Customer', i), address(i), uniform(i, 'nation', 0, 24) AS nation, phone(i, nation),
  money(i, 'customer', -999, 9999),
  pick(i, 'segment', ['AUTOMOBILE', 'BUILDING', 'FURNITURE', 'HOUSEHOLD', 'MACHINERY']), remark(i, 'customer', 29, 116)
FROM range(1, scaled(150000) + 1) t(i) ORDER BY i;

INSERT INTO part
SELECT i, concat_ws(' ', colour(i, 'first'), colour(i, 'second'), colour(i, 'third')), 'Manufacturer#' || brand // 10,
  'Brand#' || brand,
  if(i % 29 = 0, 'ECONOMY ANODIZED STEEL', concat_ws(' ',
    pick(i, 'grade', ['STANDARD', 'SMALL', 'MEDIUM', 'LARGE', 'ECONOMY', 'PROMO']),
    pick(i, 'finish', ['ANODIZED', 'BURNISHED', 'PLATED', 'POLISHED', 'BRUSHED']),
    pick(i, 'metal', ['TIN', 'NICKEL', 'BRASS', 'STEEL', 'COPPER']))),
  if(i % 41 < 3, uniform(i, 'size', 1, 15), uniform(i, 'size', 1, 50)),
  coalesce(['SM CASE', 'MED BOX', 'LG PACK'][i % 41 + 1], concat_ws(' ',
    pick(i, 'bulk', ['SM', 'LG', 'MED', 'JUMBO', 'WRAP']),
    pick(i, 'container', ['CASE', 'BOX', 'BAG', 'JAR', 'PKG', 'PACK', 'CAN', 'DRUM']))),
  retail_price(i), remark(i, 'part', 5, 22)
FROM (
  SELECT i, coalesce([12, 23, 34][i % 41 + 1], 10 * uniform(i, 'maker', 1, 5) + uniform(i, 'brand', 1, 5)) AS brand
  FROM range(1, scaled(200000) + 1) t(i))
ORDER BY i;

INSERT INTO partsupp
SELECT i // 4, supplier_of(i // 4, i % 4), uniform(i, 'available', 1, 9999), money(i, 'cost', 1, 1000),
  remark(i, 'partsupp', 49, 198)
FROM range(4, 4 * scaled(200000) + 4) t(i) ORDER BY i;

-- Every thousandth order is a very large one.
CREATE TEMP VIEW placed AS
SELECT i AS id, DATE '1992-01-01' + uniform(i, 'ordered', 0, 2405) AS ordered, i % 1000 = 0 AS is_large
FROM range(1, scaled(1500000) + 1) t(i);

INSERT INTO lineitem
SELECT id, part, supplier_of(part, uniform(i, 'supplier', 0, 3)), line, quantity, quantity * retail_price(part),
  uniform(i, 'discount', 0, 10) * 0.01, uniform(i, 'tax', 0, 8) * 0.01,
  if(received <= DATE '1995-06-17', pick(i, 'returned', ['R', 'A']), 'N'), if(shipped > DATE '1995-06-17', 'O', 'F'),
  shipped, ordered + uniform(i, 'committed', 30, 90), received,
  pick(i, 'instructions', ['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN']),
  pick(i, 'mode', ['REG AIR', 'AIR', 'RAIL', 'SHIP', 'TRUCK', 'MAIL', 'FOB']), remark(i, 'lineitem', 10, 43)
FROM (
  SELECT *, id * 8 + line AS i, uniform(i, 'part', 1, scaled(200000)) AS part,
    uniform(i, 'quantity', if(is_large, 38, 1), 50) AS quantity, ordered + uniform(i, 'shipped', 1, 121) AS shipped,
    shipped + uniform(i, 'received', 1, 30) AS received
  FROM placed, range(1, 8) t(line)
  WHERE is_large OR line <= uniform(id, 'lines', 1, 7))
ORDER BY i;

-- A third of the customers never order.
INSERT INTO orders
SELECT id, customer - if(customer % 3 = 0, 1, 0), status, total, ordered,
  pick(id, 'priority', ['1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW']),
  numbered('Clerk', uniform(id, 'clerk', 1, 1000)), 0, remark(id, 'orders', 19, 78)
FROM (SELECT *, uniform(id, 'customer', 1, scaled(150000)) AS customer FROM placed)
JOIN (
  SELECT l_orderkey AS id, if(min(l_linestatus) = max(l_linestatus), min(l_linestatus), 'P') AS status,
    sum(l_extendedprice * (1 + l_tax) * (1 - l_discount)) AS total
  FROM lineitem GROUP BY id) USING (id)
ORDER BY id;

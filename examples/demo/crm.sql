-- The office's data, made by SQLite.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT, segment TEXT);

INSERT INTO customers
WITH RECURSIVE numbers(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < 2000),
  cities(n, city) AS (VALUES (0, 'San Juan'), (1, 'Mayagüez'), (2, 'Ponce'), (3, 'Arecibo'), (4, 'Caguas'))
SELECT i, 'Customer ' || i, city, iif(i % 17 = 0, 'hotel', 'home')
FROM numbers JOIN cities ON n = i % 5;

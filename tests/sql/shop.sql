CREATE TABLE a.sale AS
  SELECT i::INTEGER AS id, nullif(i * 7 % 53, 11)::INTEGER AS buyer, (i % 20)::INTEGER AS item,
         (i * 37 % 1000 / 10)::DECIMAL(9,2) AS price, nullif(i % 9, 4)::SMALLINT AS quantity,
         DATE '2026-01-01' + (i % 365)::INTEGER AS day
  FROM range(3000) t(i);
CREATE TABLE a.item AS SELECT i::INTEGER AS item, 'item ' || i AS label, (i % 4)::INTEGER AS maker FROM range(20) t(i);
CREATE TABLE b.buyer AS
  SELECT nullif(i, 5)::BIGINT AS buyer, 'buyer ' || i AS name, nullif(i % 6, 2)::INTEGER AS town, nullif(i % 11, 10)::INTEGER AS friend
  FROM range(60) t(i);
CREATE TABLE b.old_sale AS SELECT id + 3000 AS id, buyer, item, price FROM a.sale WHERE id < 2000;
CREATE TABLE b.rebate AS SELECT DISTINCT buyer, item, 5 AS percent FROM a.sale WHERE id < 7;
CREATE TABLE c.town AS SELECT i::INTEGER AS town, 'town ' || i AS name FROM range(5) t(i);
CREATE TABLE c.item AS SELECT 1 AS item, 'other' AS label;

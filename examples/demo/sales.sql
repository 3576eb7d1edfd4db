-- The depot's data, made by DuckDB in the current folder: products in a CSV file, and orders in a Parquet file.
COPY (
  SELECT 1 + i AS id, ['Oak', 'Pine', 'Steel', 'Glass', 'Cane'][1 + i % 5] || ' ' || kind AS name, category,
    20 + (hash(i) % 480)::INTEGER AS price
  FROM range(40) t(i)
  JOIN (VALUES (0, 'table', 'dining'), (1, 'chair', 'dining'), (2, 'desk', 'office'), (3, 'shelf', 'office'),
               (4, 'bed', 'bedroom'), (5, 'wardrobe', 'bedroom'), (6, 'bench', 'garden'), (7, 'planter', 'garden'))
    kinds(k, kind, category) ON k = i // 5
  ORDER BY id
) TO 'products.csv';

COPY (
  SELECT 1 + i AS id, 1 + (hash(i, 'customer') // 7 % 2000)::INTEGER AS customer_id,
    1 + (hash(i + 1000000) % 40)::INTEGER AS product_id, 1 + (hash(i + 2000000) % 4)::INTEGER AS quantity,
    DATE '2024-01-01' + (i * 730 // 200000)::INTEGER AS placed
  FROM range(200000) t(i)
) TO 'orders.parquet';

SELECT c.city, p.category, count(*) AS orders, sum(o.quantity * p.price) AS revenue
FROM crm.customers c
JOIN sales.orders o ON o.customer_id = c.id
JOIN catalog.products p ON p.id = o.product_id
WHERE c.segment = 'hotel' AND o.placed >= DATE '2025-07-01'
GROUP BY c.city, p.category
ORDER BY revenue DESC
LIMIT 5

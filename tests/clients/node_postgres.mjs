// Run by test_drivers.py, against its office.
import assert from "node:assert/strict";
import pg from "pg";
import Cursor from "pg-cursor";

const client = new pg.Client();
await client.connect();
const rows = async (text, ...values) => (await client.query({ text, values, rowMode: "array" })).rows;

const joined = "SELECT name, total, placed FROM orders o JOIN customers c ON c.id = customer WHERE o.id = $1";
assert.deepEqual(await rows(joined, 4), [["O'Brien", "0.04", new Date(2026, 0, 5)]]);

// It sends every parameter without a type, a date with its zone, and a Buffer as binary.
assert.deepEqual(await rows("SELECT id FROM orders WHERE id < 9 AND placed = $1", new Date(2026, 0, 3)), [[2]]);
assert.deepEqual(await rows("SELECT id FROM orders WHERE id = ANY($1) ORDER BY 1", [3, 1, 0]), [[1], [3]]);
assert.deepEqual(await rows("SELECT id FROM orders WHERE total > $1", 49.995), [[5000]]);
const values = [Buffer.from([0, 255]), new Date(1e12), ["a,b", null, '"'], { a: [1] }, true, null];
const casts = "SELECT $1::bytea, $2::timestamptz, $3::text[], $4::json, $5::boolean, $6::int";
assert.deepEqual(await rows(casts, ...values), [values]);

for (const id of [1, 3]) {
  const found = await client.query({ name: "city", text: "SELECT city FROM customers WHERE id = $1", values: [id] });
  assert.deepEqual([found.rowCount, found.rows], [1, [{ city: id === 1 ? "Lima" : "Oslo" }]]);
}

const cursor = client.query(new Cursor("SELECT n::int AS n FROM range($1) t(n)", [1e12]));
assert.deepEqual(await cursor.read(2), [{ n: 0 }, { n: 1 }]);
assert.deepEqual((await cursor.read(5000)).at(-1), { n: 5001 });
await cursor.close();

await assert.rejects(rows("SELECT * FROM custmers WHERE id = $1", 1), { code: "42P01", position: "15" });
const results = await client.query("BEGIN; SELECT 1; COMMIT");
assert.deepEqual(results.map((result) => result.command), ["BEGIN", "SELECT", "COMMIT"]);
await client.end();
console.log("done");

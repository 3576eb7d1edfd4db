import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Conversation, Plan, Problem, Result, Site } from "../../web/src/model.ts";
import { business, Client, endless, password, spending, TestNode } from "./node.ts";

const { office, depot } = await business();
after(() => Promise.all([office.remove(), depot.remove()]));
const stranger = new Client(office.url);
const root = await office.logIn("root");
const ann = await office.logIn("ann");
const bob = await office.logIn("bob");

const resultRoutes = (id: string): [string, string][] => [
  ["GET", `/api/results/${id}`],
  ["GET", `/api/results/${id}/rows`],
  ["GET", `/api/results/${id}/file?format=csv`],
  ["GET", `/api/results/${id}/conversation`],
  ["POST", `/api/results/${id}/download`],
  ["POST", `/api/results/${id}/cancel`],
  ["DELETE", `/api/results/${id}`],
];
const statusOf = async (client: Client, [method, path]: [string, string]) =>
  (await client.fetch(path, method === "POST" ? { format: "csv" } : undefined, method)).status;
const rawStatus = async (line: string, ...headers: string[]) =>
  Number((await office.raw([`${line} HTTP/1.1`, ...headers, "", ""].join("\r\n"))).split(" ")[1]);
const ownHost = `Host: 127.0.0.1:${office.port}`;

test("only the page and the health check answer a stranger", async () => {
  assert.deepEqual(await stranger.json("/health"), { status: "ok" });
  assert.match((await stranger.fetch("/")).headers.get("content-security-policy") ?? "", /default-src 'none'/);
  const { id } = await root.run("SELECT 1");
  const reads = ["/metrics", "/api/session", "/api/sites", "/api/table", "/api/results"];
  const routes = resultRoutes(id).concat(
    reads.map((path) => ["GET", path]),
    [
      ["POST", "/api/results"],
      ["POST", "/api/explain"],
    ],
  );
  for (const route of routes) assert.equal(await statusOf(stranger, route), 401, route.join(" "));
});

test("the administrator's link works once, and a session until it is ended", async () => {
  const link = office.link.split("=")[1];
  await stranger.text("/api/login", { link: "" }, 401);
  const { token } = await stranger.json<{ token: string }>("/api/login", { link });
  await stranger.text("/api/login", { link }, 401);
  const session = new Client(office.url, `Bearer ${token}`);
  assert.deepEqual(await session.json("/api/session"), { user: "administrator", administrator: true, node: "office" });
  await session.text("/api/logout", {});
  await session.text("/api/session", undefined, 401);
});

test("wrong passwords tell nothing, and lock nobody out", async () => {
  const guess = (user: string) => stranger.fetch("/api/login", { user, password: "guess" });
  assert.equal(await (await guess("bob")).text(), await (await guess("nobody")).text());
  const statuses = await Promise.all(Array.from({ length: 12 }, async () => (await guess("ann")).status));
  assert.deepEqual(new Set(statuses), new Set([401]));
  await new Client(office.url, `Basic ${btoa(`ann:${password}`)}`).text("/api/session");
});

test("a URL that is not UTF-8 is refused as such", async () => {
  const ann = await office.logIn("ann");
  assert.match(await ann.text("/api/results/%ff", undefined, 400), /the URL is not UTF-8/);
});

test("a removed user's session and download links end", async () => {
  office.addUser("eve", "--grant", "crm");
  const eve = await office.logIn("eve");
  const { id } = await eve.run("FROM crm.customers");
  const { url } = await eve.json<{ url: string }>(`/api/results/${id}/download`, { format: "csv" });
  office.aques(["user", "remove", office.folder, "eve"]);
  await eve.text("/api/sites", undefined, 401);
  await assert.rejects(stranger.text(url));
});

test("other hosts and origins are refused", async () => {
  assert.equal(await rawStatus("GET /", `Host: localhost:${office.port}`), 200);
  assert.equal(await rawStatus("GET /", ownHost, "Sec-Fetch-Site: cross-site"), 200);
  assert.equal(await rawStatus("GET /health", ownHost, `Origin: ${office.url}`), 200);
  for (const headers of [
    [],
    ["Host: other.example"],
    ["Host: localhost.other.example"],
    [ownHost, "Origin: http://other.example"],
    [ownHost, "Origin: http://127.0.0.1:1"],
    [ownHost, "Origin: null"],
    [ownHost, "Sec-Fetch-Site: same-site"],
  ]) {
    assert.equal(
      await rawStatus("GET /api/sites", ...headers, `Authorization: ${root.authorization}`),
      403,
      `${headers}`,
    );
  }
});

test("a bad request gets an error that names the cause", async () => {
  for (const [body, cause] of [
    ["{", /not valid JSON/],
    ["", /not valid JSON/],
    ["7", /JSON object/],
    ["[".repeat(1_000_000), /JSON object/],
    ['{"sql": 7}', /needs a string \\"sql/],
    ['{"sql": "SELECT 1", "record": 1}', /true or false/],
  ] as const) {
    assert.match(await ann.text("/api/results", body, 400), cause);
  }
  const { id } = await ann.run("SELECT 1");
  assert.match(await ann.text(`/api/results/${id}/rows?offset=-1`, undefined, 400), /offset.* whole number/);
  assert.match(await ann.text(`/api/results/${id}/file?format=xls`, undefined, 400), /must be csv/);
  assert.match(await ann.text("/api/nothing", undefined, 404), /no such path/);
  assert.match(await office.raw("\0\xff nonsense\r\n\r\n"), /^HTTP\/1.1 400/);
  assert.equal(await rawStatus(`GET /${"a".repeat(20_000)}`, ownHost), 414);
  assert.equal(await rawStatus("POST /api/login", ownHost, "Content-Length: 99999999999"), 413);
  assert.equal(await rawStatus("POST /api/nothing", ownHost, "Content-Length: 9000000"), 404);
  assert.equal(await rawStatus("GET /health", ownHost, "Content-Length: 9000000"), 400);
  await ann.text("/api/results", { sql: " ".repeat(11 << 20) }, 413);
});

test("connections that never finish a request make way for others, and are closed", async () => {
  const stalled = Array.from({ length: 300 }, () => connect(office.port, "127.0.0.1").on("error", () => {}));
  const closed = stalled.map((socket) => new Promise((done) => socket.resume().on("close", done)));
  await Promise.all(stalled.map((socket) => new Promise((sent) => socket.write("GET / HT", sent))));
  assert.equal(await rawStatus("GET /health", ownHost), 200);
  await Promise.all(closed);
});

test("rows are fetched by offset, and keep their digits", async () => {
  const result = await ann.run(
    "SELECT 9007199254740993 + i, 0.100000000000000000001::DECIMAL(30,21), NULL, 'ñandú' FROM range(300000) t(i)",
  );
  assert.equal(result.rows, 300000);
  assert.deepEqual(await ann.rows(result, "offset=299999"), [
    ["9007199255040992", "0.100000000000000000001", null, "ñandú"],
  ]);
  assert.deepEqual((await ann.rows(result, "limit=1&width=6"))[0], ["900719…", "0.1000…", null, "ñand…"]);
  assert.deepEqual(await ann.rows(result, "offset=300001"), []);
  const wide = await ann.run("SELECT repeat('x', 3000000) FROM range(5)");
  const part = await ann.json<{ rows: unknown[]; more: boolean }>(`/api/results/${wide.id}/rows`);
  assert.deepEqual([part.rows.length, part.more], [3, true]);
});

test("a query is cancelled, and a failed one gives no rows and no file", async () => {
  const { id } = await ann.json<Result>("/api/results", { sql: endless });
  assert.equal((await ann.json<Result>(`/api/results/${id}/cancel`, {})).state, "cancelled");
  const failed = await ann.run("SELECT if(i < 3000000, i, error('too far')) FROM range(4000000) t(i)");
  assert.match(failed.error?.message ?? "", /too far/);
  for (const part of ["rows", "file?format=csv"]) {
    assert.match(await ann.text(`/api/results/${failed.id}/${part}`, undefined, 400), /too far/);
  }
  assert.equal(await statusOf(ann, ["DELETE", `/api/results/${id}`]), 200);
  assert.doesNotMatch(await ann.text("/api/results"), new RegExp(id));
});

test("an error's position is in the user's own SQL", async () => {
  for (const path of ["/api/results", "/api/explain"]) {
    const { error } = await ann.json<{ error: Problem }>(path, { sql: "SELECT 1 FROM custmers" }, 400);
    assert.deepEqual([error.position, error.hint], [14, "did you mean crm.customers?"]);
  }
});

test("a spreadsheet's CSV holds no formula, and the other formats are exact", async () => {
  const { id } = await ann.run(`SELECT unnest(['=1+1', ' +A1', '@x', 'a;-b', 'a-b']) AS "=h", -5 AS n`);
  const file = (format: string) => ann.text(`/api/results/${id}/file?format=${format}`);
  assert.equal(await file("csv"), "\ufeff'=h,n\n'=1+1,-5\n '+A1,-5\n'@x,-5\na;'-b,-5\na-b,-5\n");
  assert.equal(await file("raw-csv"), "=h,n\n=1+1,-5\n +A1,-5\n@x,-5\na;-b,-5\na-b,-5\n");
  assert.deepEqual(JSON.parse(await file("json"))[0], { "=h": "=1+1", n: -5 });
  const { url } = await ann.json<{ url: string }>(`/api/results/${id}/download`, { format: "parquet" });
  assert.match(await stranger.text(url), /^PAR1.*PAR1$/s);
  await stranger.text(url, undefined, 404);
});

test("a recording holds its own query alone, with the peer's answers", async () => {
  const other = await root.json<Result>("/api/results", { sql: endless, record: true });
  const [result] = await Promise.all([root.run(spending, true), root.run("FROM payroll.salaries")]);
  await root.text(`/api/results/${other.id}/cancel`, {});
  const { state, messages } = await root.json<Conversation>(`/api/results/${result.id}/conversation`);
  assert.equal(state, "whole");
  assert(messages.some(({ sender, performative }) => sender.endsWith("@depot") && performative === "eos"));
  assert.doesNotMatch(JSON.stringify(messages), /salaries|1000000000000000/);
  assert.doesNotMatch(await root.text(`/api/results/${other.id}/conversation`), /customers|salaries/);
  await root.text(`/api/results/${(await root.run("SELECT 1")).id}/conversation`, undefined, 404);
});

test("a user learns nothing of a source without a grant", async () => {
  const hidden = /payroll|salaries|wage|vault|secrets|worth|77700/;
  const others = await root.run("FROM payroll.salaries, vault.secrets", true);
  const sources = async (client: Client) =>
    (await client.json<{ sites: Site[] }>("/api/sites?afresh=1")).sites.map((site) =>
      [site.name, ...site.sources.map((source) => source.name).sort()].join(" "),
    );
  assert.deepEqual(await sources(root), ["office crm payroll", "depot sales vault"]);
  assert.deepEqual(await sources(ann), ["office crm", "depot sales"]);
  assert.deepEqual(await sources(bob), ["office crm"]);

  for (const sql of ["SHOW TABLES", spending, "DESCRIBE orders"]) {
    const { id } = await ann.run(sql, true);
    for (const part of ["", "/rows", "/conversation"])
      assert.doesNotMatch(await ann.text(`/api/results/${id}${part}`), hidden);
  }
  assert.doesNotMatch(await ann.text("/api/results"), hidden);
  assert.equal((await ann.json<Plan>("/api/explain", { sql: spending })).fragments.length, 2);

  // What is hidden is refused in the same words as what does not exist.
  const refusals = async (source: string, name: string) => {
    const sql = `FROM ${source}.${name}`;
    const texts = await Promise.all([
      ann.text("/api/results", { sql }, 400),
      ann.text("/api/explain", { sql }, 400),
      ann.text(`/api/table?source=${source}&name=${name}`, undefined, 400),
    ]);
    return texts.map((text) => text.replaceAll(source, "S").replaceAll(name, "T"));
  };
  assert.deepEqual(await refusals("payroll", "salaries"), await refusals("zzzzzzz", "qqqqqqqq"));
  assert.deepEqual(await refusals("vault", "secrets"), await refusals("zzzzz", "qqqqqqq"));
  assert.doesNotMatch(await ann.text("/api/results", { sql: "FROM salarie" }, 400), hidden);

  for (const route of resultRoutes(others.id)) assert.equal(await statusOf(ann, route), 404, route.join(" "));
  for (const route of resultRoutes((await ann.run(spending)).id)) assert.equal(await statusOf(bob, route), 404);
  await ann.text("/metrics", undefined, 403);
});

test("a statement writes only when it is run, and a view keeps its sources from its readers", async () => {
  const sql = "CREATE VIEW staff AS SELECT count(*) AS n FROM payroll.salaries";
  await root.fetch("/api/explain", { sql });
  await root.text("/api/results", { sql: "FROM staff" }, 400);
  assert.equal((await root.run(sql)).command, "CREATE VIEW");

  office.addUser("cleo", "--grant", "local");
  const cleo = await office.logIn("cleo");
  const result = await cleo.run("FROM staff", true);
  assert.deepEqual(await cleo.rows(result), [["1"]]);
  const told = [
    JSON.stringify(result),
    await cleo.text(`/api/results/${result.id}/conversation`, undefined, 403),
    await (await cleo.fetch("/api/explain", { sql: "FROM staff" })).text(),
    await cleo.text("/api/sites"),
  ];
  assert.doesNotMatch(told.join(), /payroll|salaries/);
});

test("the metrics count queries", async () => {
  const rows = async () => Number(/^aques_result_rows_total (\d+)$/m.exec(await root.text("/metrics"))?.[1]);
  const before = await rows();
  await bob.run("FROM range(42)");
  assert.equal(await rows(), before + 42);
  assert.match(await root.text("/metrics"), /^aques_link_up\{peer="depot"\} 1$/m);
});

test("beyond loopback the console speaks only TLS", async (context) => {
  const node = await TestNode.create("open");
  context.after(() => node.remove());
  node.configure({ console_listen: "0.0.0.0", host_names: ["localhost"] });
  await node.start();
  assert.equal(node.url, `https://localhost:${node.port}`);
  const ca = readFileSync(join(node.folder, "tls.crt"));
  const [response] = await once(get(`https://127.0.0.1:${node.port}/health`, { ca }), "response");
  assert.equal(response.resume().statusCode, 200);
  await assert.rejects(fetch(`http://127.0.0.1:${node.port}/health`));
});

test("a node whose console's port is taken says so", async (context) => {
  const node = await TestNode.create("late");
  context.after(() => node.remove());
  const holder = createServer().listen(node.port, "127.0.0.1");
  context.after(() => holder.close());
  await assert.rejects(node.start(), /console cannot listen on port .* already in use/);
});

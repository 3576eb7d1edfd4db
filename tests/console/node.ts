// A real node in a folder of its own, and clients of its HTTP API.
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import type { Cell, Result } from "../../web/src/model.ts";

const program = process.env.AQUES ?? join(import.meta.dirname, "../../build/aques");
export const patience = 120_000;
export const password = "correct horse";
/** It runs until it is cancelled, and gives no row. */
export const endless = "SELECT count(*) FROM range(1000000000000000) t(i) WHERE i % 7 = 8 - i % 2";

export async function until(condition: () => Promise<unknown>): Promise<void> {
  const deadline = Date.now() + patience;
  while (!(await condition())) {
    assert(Date.now() < deadline, `it never came true: ${condition}`);
    await pause(50);
  }
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, "127.0.0.1");
  return once(server, "listening").then(
    () => new Promise((closed) => server.close(() => closed(true))),
    () => false,
  );
}

export class Client {
  readonly url: string;
  readonly authorization: string;

  constructor(url: string, authorization = "") {
    this.url = url;
    this.authorization = authorization;
  }

  fetch(path: string, body?: object | string, method = body === undefined ? "GET" : "POST"): Promise<Response> {
    const text = typeof body === "object" ? JSON.stringify(body) : body;
    return fetch(this.url + path, { method, body: text, headers: { authorization: this.authorization } });
  }

  /** The body of the answer, which must have this status. */
  async text(path: string, body?: object | string, status = 200): Promise<string> {
    const response = await this.fetch(path, body);
    const text = Buffer.from(await response.arrayBuffer()).toString();
    assert.equal(response.status, status, `${path}: ${text}`);
    return text;
  }

  async json<Answer>(path: string, body?: object | string, status = 200): Promise<Answer> {
    return JSON.parse(await this.text(path, body, status));
  }

  /** Runs a query to its end. */
  async run(sql: string, record = false): Promise<Result> {
    const { id } = await this.json<Result>("/api/results", { sql, record });
    await until(async () => (await this.json<Result>(`/api/results/${id}`)).state !== "running");
    return this.json(`/api/results/${id}`);
  }

  async rows({ id }: Result, parameters = ""): Promise<Cell[][]> {
    return (await this.json<{ rows: Cell[][] }>(`/api/results/${id}/rows?${parameters}`)).rows;
  }
}

export class TestNode {
  private readonly parent = mkdtempSync(join(tmpdir(), "aques-console-"));
  readonly folder = join(this.parent, "node");
  port = 0;
  /** The administrator's one-time link. */
  link = "";
  private server?: ChildProcess;

  static async create(name: string): Promise<TestNode> {
    const node = new TestNode();
    do node.port = 10000 + 4 * Math.floor(Math.random() * 2500);
    while ((await Promise.all([0, 1, 2].map((offset) => isFree(node.port + offset)))).includes(false));
    node.aques(["init", node.folder, "--name", name, "--port", `${node.port}`]);
    return node;
  }

  get url(): string {
    return new URL(this.link).origin;
  }

  aques(words: string[], input = ""): string {
    return execFileSync(program, words, { input, encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** A source with one table, from the lines of a CSV file. */
  addSource(name: string, table: string, lines: string[], ...options: string[]): void {
    const file = join(this.parent, `${table}.csv`);
    writeFileSync(file, `${lines.join("\n")}\n`);
    this.aques(["source", "add", this.folder, name, file, ...options]);
  }

  addUser(name: string, ...options: string[]): void {
    this.aques(["user", "add", this.folder, name, ...options], `${password}\n`);
  }

  configure(settings: object): void {
    const file = join(this.folder, "aques.json");
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...settings }));
  }

  async start(): Promise<void> {
    const server = spawn(program, ["serve", this.folder], { stdio: ["ignore", "pipe", "pipe"] });
    this.server = server;
    let log = "";
    server.stderr.on("data", (text) => {
      log += text;
    });
    for await (const line of createInterface(server.stdout)) {
      this.link = /^console: (\S+)/.exec(line)?.[1] ?? "";
      if (this.link) return;
    }
    await once(server, "close");
    throw new Error(`the node did not start: ${log}`);
  }

  /** Stops it, which must go well whatever its clients are doing, and removes its folder. */
  async remove(): Promise<void> {
    const ended = this.server?.kill() ? await once(this.server, "exit") : undefined;
    rmSync(this.parent, { recursive: true, force: true });
    if (ended) assert.deepEqual(ended, [0, null]);
  }

  async logIn(user: string): Promise<Client> {
    const { token } = await new Client(this.url).json<{ token: string }>("/api/login", { user, password });
    return new Client(this.url, `Bearer ${token}`);
  }

  /** Sends bytes as they are, and returns the start of the answer. */
  async raw(request: string): Promise<string> {
    const socket = connect(this.port, "127.0.0.1");
    socket.write(request);
    const [answer] = await once(socket, "data");
    socket.destroy();
    return String(answer);
  }
}

/**
 * The office has `crm` and `payroll`; its peer, the depot, shares `sales` and `vault`. The user `ann` may read `crm`
 * and `sales`, `bob` only `crm`, and `root` is an administrator.
 */
export async function business(): Promise<{ office: TestNode; depot: TestNode }> {
  const office = await TestNode.create("office");
  const depot = await TestNode.create("depot");
  office.addSource("crm", "customers", ["id,name,<b>city</b>", "1,Ana,Lima", "2,Beto,Quito", "3,Cleo,Lima"]);
  office.addSource("payroll", "salaries", ["person,wage", "Zed,777001"]);
  depot.addSource("sales", "orders", ["customer,total", "1,10", "1,5", "2,7"], "--share");
  depot.addSource("vault", "secrets", ["code,worth", "x,777002"], "--share");
  office.aques(["peer", "add", office.folder, depot.aques(["id", depot.folder])]);
  depot.aques(["peer", "add", depot.folder, office.aques(["id", office.folder])]);
  office.addUser("ann", "--grant", "crm", "--grant", "sales");
  office.addUser("bob", "--grant", "crm");
  office.addUser("root", "--administrator");
  await Promise.all([office.start(), depot.start()]);
  const root = await office.logIn("root");
  await until(async () => (await root.text("/api/sites")).includes("secrets"));
  return { office, depot };
}

export const spending = `SELECT c.name, sum(o.total) AS spent
FROM crm.customers c JOIN sales.orders o ON o.customer = c.id GROUP BY 1 ORDER BY 1`;

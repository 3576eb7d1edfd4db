// The node's JSON API.
import type { Cell, Column, Conversation, Plan, Problem, Result, Session, Site, TableName } from "./model.ts";
import { recall, remember } from "./storage.ts";

/** A refusal by the node, or with status 0, the lack of any answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Problem,
  ) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof ApiError ? error.problem : { message: String(error) };
}

async function call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
  const token = path === "login" ? null : recall("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  let response: Response;
  let answer: Answer & { error: Problem };
  try {
    response = await fetch(`/api/${path}`, { method, headers, body: body && JSON.stringify(body) });
    answer = await response.json();
  } catch {
    throw new ApiError(0, { message: "the node does not answer", hint: "check that `aques serve` is running" });
  }
  if (response.ok) return answer;
  if (response.status === 401 && path !== "login") {
    if (recall("token") === token) remember("token", null);
    location.reload();
  }
  throw new ApiError(response.status, answer.error);
}

const result = (id: string) => `results/${encodeURIComponent(id)}`;

export const api = {
  logIn: async (proof: { user: string; password: string } | { link: string }) =>
    remember("token", (await call<{ token: string }>("POST", "login", proof)).token),
  logOut: () => call("POST", "logout", {}),
  session: () => call<Session>("GET", "session"),
  sites: async (afresh = false) => (await call<{ sites: Site[] }>("GET", `sites?afresh=${Number(afresh)}`)).sites,
  columns: async (table: TableName) =>
    (await call<{ columns: Column[] }>("GET", `table?${new URLSearchParams({ ...table })}`)).columns,
  explain: (sql: string) => call<Plan>("POST", "explain", { sql }),
  start: (sql: string, record: boolean) => call<Result>("POST", "results", { sql, record }),
  history: async () => (await call<{ results: Result[] }>("GET", "results")).results,
  result: (id: string) => call<Result>("GET", result(id)),
  cancel: (id: string) => call("POST", `${result(id)}/cancel`, {}),
  remove: (id: string) => call("DELETE", result(id)),
  /** `width` cuts each value to so many bytes; 0 leaves it whole. */
  rows: async (id: string, offset: number, limit: number, width: number) =>
    (await call<{ rows: Cell[][] }>("GET", `${result(id)}/rows?offset=${offset}&limit=${limit}&width=${width}`)).rows,
  conversation: (id: string) => call<Conversation>("GET", `${result(id)}/conversation`),
  downloadLink: async (id: string, format: string) =>
    (await call<{ url: string }>("POST", `${result(id)}/download`, { format })).url,
};

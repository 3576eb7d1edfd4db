import { indexOfByte } from "../editor/language.ts";
import type { Problem } from "../model.ts";
import { h } from "../ui/dom.ts";
import { problemBox } from "../ui/parts.ts";

/** How much of a long line is shown on each side of the fault. */
const context = 60;

/** Why a query failed, with the line at fault. */
export function failure(sql: string, problem: Problem): HTMLElement {
  if (problem.position === undefined) return problemBox(problem);
  const at = indexOfByte(sql, problem.position);
  const lines = sql.slice(0, at).split("\n");
  const [, word = "", rest = ""] = /^([\p{L}\p{N}_."]+|.?)(.*)/u.exec(sql.slice(at, at + context)) ?? [];
  const excerpt = h(
    "pre",
    {},
    h("small", {}, `Line ${lines.length}`),
    lines.at(-1)?.slice(-context),
    h("mark", {}, word || " "),
    rest,
  );
  return problemBox(problem, excerpt);
}

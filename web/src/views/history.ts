// The results that the node keeps for this user.
import { api } from "../api.ts";
import { coloured } from "../editor/language.ts";
import { duration, moment, number } from "../format.ts";
import type { Result } from "../model.ts";
import { h } from "../ui/dom.ts";
import { icon } from "../ui/icons.ts";
import { blank, iconButton, report, stateBadge } from "../ui/parts.ts";
import { LivePage } from "./live_page.ts";

const shownSqlLength = 240;

function line(result: Result, changed: () => void): HTMLElement {
  const { id, state } = result;
  const sql = coloured(result.sql.trim().replace(/\s+/g, " ").slice(0, shownSqlLength));
  const action =
    state === "running"
      ? iconButton("stop", "Cancel", () => api.cancel(id).then(changed, report))
      : iconButton("trash", "Delete", () => api.remove(id).then(changed, report));
  action.id = `change-${id}`;
  return h(
    "tr",
    {},
    h("td", {}, stateBadge(state)),
    h("td", {}, h("a", { id: `open-${id}`, href: `#/results/${id}` }, sql)),
    h("td", {}, state === "finished" || state === "running" ? number(result.rows) : "–"),
    h("td", {}, duration(result.milliseconds)),
    h("td", {}, h("time", { datetime: result.started }, moment(result.started))),
    h("td", {}, action),
  );
}

export function historyPage(): HTMLElement {
  const filter = h("input", { type: "search", placeholder: "Find a query", "aria-label": "Find a query" });
  const render = (results: Result[]) => {
    const found = results.filter((result) => result.sql.toLowerCase().includes(filter.value.toLowerCase()));
    if (found.length === 0) return blank("clock", results.length ? "No query matches" : "No queries yet");
    const heads = ["State", "Query", "Rows", "Time", "Started", ""].map((title) => h("th", {}, title));
    const lines = found.map((result) => line(result, () => page.refresh()));
    const table = h("table", { class: "history" }, h("thead", {}, h("tr", {}, ...heads)), h("tbody", {}, ...lines));
    return h("div", { class: "scroller" }, table);
  };
  const lead = "Queries go on when you leave, and the node keeps their results.";
  const tools = h("label", { class: "search" }, icon("search"), filter);
  const page: LivePage<Result[]> = new LivePage({ title: "History", lead, tools }, api.history, render);
  filter.oninput = () => page.draw();
  return page.element;
}

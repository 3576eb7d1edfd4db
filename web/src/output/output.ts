import { ApiError, api, problemOf } from "../api.ts";
import { bytes, count, duration, joined } from "../format.ts";
import type { Plan, Problem, Result } from "../model.ts";
import { fill, h, styled } from "../ui/dom.ts";
import { blank, button, modifierKey, problemBox, stateBadge } from "../ui/parts.ts";
import { chart } from "./chart.ts";
import { sequenceDiagram } from "./conversation.ts";
import { downloadMenu } from "./download.ts";
import { failure } from "./failure.ts";
import { Grid } from "./grid.ts";
import { planPicture } from "./plan.ts";
import { Tabs } from "./tabs.ts";

const tabIcons = { Rows: "table", Chart: "chart", Plan: "plan", Conversation: "messages" } as const;
type Tab = keyof typeof tabIcons;

function summary({ state, rows, milliseconds, progress, source_bytes }: Result): string {
  const read = state === "running" ? progress?.bytes_read : source_bytes;
  return joined(
    (state === "finished" || (state === "running" && rows > 0)) && count(rows, "row"),
    duration(milliseconds),
    Boolean(read) && `${bytes(read ?? 0)} from sources`,
  );
}

/** The pane under the editor: one query's rows, chart, plan and conversation. */
export class Output {
  readonly element: HTMLElement;
  private readonly tabs = new Tabs<Tab>(tabIcons, "Rows", () => this.showPanel());
  private readonly badge = h("span", { role: "status" });
  private readonly figures = h("span", { class: "figures" });
  private readonly download = h("div");
  private readonly bar = h("div", { class: "progress", role: "progressbar", "aria-label": "Progress", hidden: true });
  private readonly panel = h("div", { class: "panel", role: "tabpanel" });
  private result?: Result;
  private grid?: Grid;
  /** Each tab's content, made when it is first looked at. */
  private readonly contents = new Map<Tab, Promise<HTMLElement>>();

  constructor(
    private readonly node: string,
    private readonly record: (sql: string) => void,
  ) {
    const header = h("header", {}, this.tabs.element, this.figures, this.badge, this.download);
    this.element = h("section", { class: "output", "aria-label": "Result" }, header, this.bar, this.panel);
    this.showPanel();
  }

  /** Shows a result, or its latest state. */
  show(result: Result): void {
    const before = this.result;
    const isNew = result.id !== before?.id;
    this.result = result;
    if (isNew) this.grid = undefined;
    if (result.columns && !result.is_text) this.grid ??= new Grid(result.id, result.columns);
    this.grid?.grow(result.rows);

    const { fragments = 0, fragments_done: done = 0 } = result.progress ?? {};
    styled(this.bar, { "--done": `${fragments ? done / (fragments + 1) : 0}` }).hidden = result.state !== "running";
    fill(this.figures, summary(result));
    if (!isNew && result.state === before.state && Boolean(result.columns) === Boolean(before.columns)) return;
    fill(this.badge, stateBadge(result.state));
    fill(this.download, result.state === "finished" && result.columns && downloadMenu(result.id));
    if (result.state === "failed" && this.tabs.current !== "Conversation") this.tabs.set("Rows");
    this.contents.clear();
    this.showPanel();
  }

  /** Shows the plan of a query that has not run. */
  showEstimate(plan: Plan): void {
    this.showAlone("Plan", planPicture(plan, this.node));
    fill(this.figures, "Estimates: the query has not run");
  }

  /** Shows why there is no result. */
  showProblem(sql: string, problem: Problem): void {
    this.showAlone("Rows", failure(sql, problem));
  }

  /** A query that runs after an estimate is wanted for its rows. */
  expectRows(): void {
    if (!this.result) this.tabs.set("Rows");
  }

  private showAlone(tab: Tab, content: HTMLElement): void {
    this.result = undefined;
    this.bar.hidden = true;
    for (const part of [this.badge, this.figures, this.download]) fill(part);
    this.contents.clear();
    this.contents.set(tab, Promise.resolve(content));
    this.tabs.set(tab);
    this.showPanel();
  }

  private async showPanel(): Promise<void> {
    const tab = this.tabs.current;
    const pending = this.contents.get(tab) ?? this.make(tab).catch((error) => problemBox(problemOf(error)));
    this.contents.set(tab, pending);
    const content = await pending;
    if (this.contents.get(this.tabs.current) !== pending || this.panel.firstChild === content) return;
    this.panel.setAttribute("aria-label", tab);
    fill(this.panel, content);
  }

  private async make(tab: Tab): Promise<HTMLElement> {
    const { result, grid } = this;
    if (!result) {
      const help = h("p", {}, "Write a query and press ", h("kbd", {}, `${modifierKey} ↵`), ", or preview a table.");
      return blank(tabIcons[tab], "No result yet", help);
    }
    if (result.state === "running") {
      if (tab === "Rows" && grid) return grid.element;
      return blank("clock", "The query is running", h("p", {}, "You can close this tab. The node keeps the result."));
    }
    if (result.command && tab !== "Plan") return blank("check", `${result.command} is done`);
    if (tab === "Conversation") return this.conversation(result);
    if (result.state === "cancelled") return blank("stop", "The query was cancelled");
    if (result.error) return failure(result.sql, result.error);
    if (tab === "Chart") return chart(result);
    if (tab === "Plan") return result.plan ? planPicture(result.plan, this.node) : blank("plan", "No plan was kept");
    return grid?.element ?? h("pre", { class: "value", tabindex: 0 }, (await api.rows(result.id, 0, 1, 0))[0]?.[0]);
  }

  private async conversation({ id, sql }: Result): Promise<HTMLElement> {
    try {
      return sequenceDiagram(await api.conversation(id));
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      const why = h("p", {}, "The agents' KQML messages are recorded only when you ask, so other queries pay nothing.");
      const again = button("play", "Run again and record", () => this.record(sql));
      // The node keeps only the start of very long SQL.
      return blank("messages", "This query was not recorded", why, !sql.endsWith("...") && again);
    }
  }
}

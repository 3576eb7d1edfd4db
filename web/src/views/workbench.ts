import { ApiError, api, problemOf } from "../api.ts";
import { Catalog } from "../catalog/catalog.ts";
import { Tree } from "../catalog/tree.ts";
import { Editor } from "../editor/editor.ts";
import { fullName } from "../editor/language.ts";
import type { Result, Session } from "../model.ts";
import { Output } from "../output/output.ts";
import { recall, remember } from "../storage.ts";
import { h, pause } from "../ui/dom.ts";
import { button, modifierKey, report } from "../ui/parts.ts";
import { splitter } from "./splitter.ts";

const previewRows = 1000;
/** A longer draft would not fit in the browser's storage. */
const maxDraftLength = 1_000_000;
/** A running query is asked after soon, and then less often. */
const firstPollMilliseconds = 15;
const lastPollMilliseconds = 250;
const retryMilliseconds = 2000;

/** The main view: the tables, the editor, and the output. */
export class Workbench {
  readonly element: HTMLElement;
  readonly tree: Tree;
  private readonly editor: Editor;
  private readonly output: Output;
  private readonly cancelButton = button("stop", "Cancel", () => this.cancel(), "danger");
  private result?: Result;
  /** Counts what the output was asked to show, so that a late answer to an earlier request is dropped. */
  private turn = 0;

  constructor(private readonly session: Session) {
    const catalog = new Catalog();
    const draft = `draft of ${session.user}` as const;
    this.editor = new Editor(recall(draft) ?? "", catalog, (text) =>
      remember(draft, text.length <= maxDraftLength ? text : null),
    );
    this.output = new Output(session.node, (sql) => this.run(sql, true));
    this.tree = new Tree(catalog, {
      insert: (sql) => this.editor.insert(sql),
      preview: (table) => this.run(`SELECT * FROM ${fullName(table)} LIMIT ${previewRows}`),
    });
    this.tree.refresh();

    const run = button("play", "Run", () => this.run(), "primary");
    run.append(h("kbd", { "aria-hidden": true }, `${modifierKey} ↵`));
    const explain = button("plan", "Explain", () => this.explain());
    explain.title = `Show the plan without running the query (${modifierKey}+Shift+Enter)`;
    this.cancelButton.hidden = true;
    const toolbar = h("header", { class: "toolbar" }, run, explain, this.cancelButton);
    const { element: editor } = this.editor;
    const desk = h("div", { class: "desk" }, toolbar, editor, splitter(editor), this.output.element);
    this.element = h("main", { class: "workbench" }, this.tree.element, desk);
  }

  /** The address of what it shows. */
  get address(): string {
    return this.result ? `#/results/${this.result.id}` : "#/";
  }

  /** Shows a kept result: with no id, the one that was last shown, or else the user's latest. */
  async open(wanted?: string): Promise<void> {
    this.editor.focus();
    if (wanted ? wanted === this.result?.id : this.turn > 0) return;
    const last = recall(`result of ${this.session.user}`);
    await this.attempt("", async (isCurrent) => {
      const kept = wanted ? [] : await api.history();
      const id = wanted ?? (kept.find((each) => each.id === last) ?? kept[0])?.id;
      const result = id && (await api.result(id));
      if (!result || !isCurrent()) return;
      // What was typed since the last result is kept, unless another result was asked for.
      const { text } = this.editor;
      if (text === "" || (wanted && wanted !== last && !text.includes(result.sql))) this.editor.replace(result.sql);
      await this.follow(result, isCurrent);
    });
  }

  async run(sql = this.editor.statement, record = false): Promise<void> {
    if (sql.trim() === "") return this.editor.focus();
    this.output.expectRows();
    await this.attempt(sql, async (isCurrent) => this.follow(await api.start(sql, record), isCurrent));
  }

  async explain(): Promise<void> {
    const sql = this.editor.statement;
    await this.attempt(sql, async (isCurrent) => {
      const plan = await api.explain(sql);
      if (!isCurrent()) return;
      this.setResult(undefined);
      this.output.showEstimate(plan);
    });
  }

  cancel(): void {
    if (this.result?.state === "running") api.cancel(this.result.id).catch(report);
  }

  private async attempt(sql: string, request: (isCurrent: () => boolean) => Promise<void>): Promise<void> {
    const turn = ++this.turn;
    this.editor.mark(sql);
    try {
      await request(() => turn === this.turn);
    } catch (error) {
      if (turn !== this.turn) return;
      this.setResult(undefined);
      this.output.showProblem(sql, problemOf(error));
      this.editor.mark(sql, problemOf(error));
    }
  }

  private async follow(first: Result, isCurrent: () => boolean): Promise<void> {
    let result = first;
    for (let wait = firstPollMilliseconds; isCurrent(); wait = Math.min(2 * wait, lastPollMilliseconds)) {
      this.setResult(result);
      this.output.show(result);
      if (result.command && result.state === "finished") this.tree.refresh();
      if (result.state !== "running") return this.editor.mark(result.sql, result.error);
      await pause(wait);
      try {
        result = await api.result(result.id);
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 0)) throw error;
        report(error);
        await pause(retryMilliseconds);
      }
    }
  }

  private setResult(result: Result | undefined): void {
    const isNew = result?.id !== this.result?.id;
    this.result = result;
    this.cancelButton.hidden = result?.state !== "running";
    if (!isNew) return;
    remember(`result of ${this.session.user}`, result?.id ?? null);
    if (!this.element.hidden) history.replaceState(null, "", this.address);
  }
}

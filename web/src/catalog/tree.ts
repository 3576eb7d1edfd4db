import { problemOf } from "../api.ts";
import type { TableName } from "../model.ts";
import { clamp, fill, h, keys, styled } from "../ui/dom.ts";
import { icon } from "../ui/icons.ts";
import { iconButton, problemBox, report } from "../ui/parts.ts";
import { type Branch, branches } from "./branches.ts";
import type { Catalog } from "./catalog.ts";

/** Past so many lines, the filter is the way to a table. */
const maxLines = 2000;

interface Line {
  branch: Branch;
  level: number;
}

interface Actions {
  insert(sql: string): void;
  preview(table: TableName): void;
}

const opens = (branch: Branch) => Boolean(branch.children ?? branch.load);

function flatten(all: Branch[], level: number): Line[] {
  return all.flatMap((branch) => [
    { branch, level },
    ...(branch.open ? flatten(branch.children ?? [], level + 1) : []),
  ]);
}

/** The sidebar that lists what can be queried. */
export class Tree {
  readonly element: HTMLElement;
  private readonly filter = h("input", { type: "search", placeholder: "Find a table", "aria-label": "Find a table" });
  private readonly list = h("div", { class: "tree", role: "tree", "aria-label": "Tables" });
  private readonly footnote = h("div", { class: "footnote" });
  private roots: Branch[] = [];
  private lines: Line[] = [];
  private current = 0;

  constructor(
    private readonly catalog: Catalog,
    private readonly actions: Actions,
  ) {
    const search = h("label", { class: "search" }, icon("search"), this.filter);
    const header = h(
      "header",
      {},
      search,
      iconButton("refresh", "Refresh the tables", () => this.refresh(true)),
    );
    this.element = h("aside", { class: "sidebar" }, header, h("div", { class: "scroller" }, this.list, this.footnote));
    this.filter.oninput = () => this.rebuild();
    this.filter.onkeydown = keys({ ArrowDown: () => this.moveTo(0) });
    const onLine = (action: (line: Line) => unknown) => () => {
      const line = this.lines[this.current];
      if (line) action(line);
    };
    this.list.onkeydown = keys({
      ArrowDown: () => this.moveTo(this.current + 1),
      ArrowUp: () => this.moveTo(this.current - 1),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(this.lines.length),
      ArrowRight: onLine(({ branch }) => (branch.open ? this.moveTo(this.current + 1) : this.toggle(branch))),
      ArrowLeft: onLine(({ branch, level }) =>
        branch.open
          ? this.toggle(branch)
          : this.moveTo(this.lines.findLastIndex((line, index) => index < this.current && line.level < level)),
      ),
      Enter: onLine(({ branch }) => (branch.sql ? actions.insert(branch.sql) : this.toggle(branch))),
      " ": onLine(({ branch }) => (branch.table ? actions.preview(branch.table) : this.toggle(branch))),
    });
  }

  focusFilter(): void {
    this.filter.select();
  }

  async refresh(afresh = false): Promise<void> {
    try {
      await this.catalog.refresh(afresh);
      this.rebuild();
    } catch (error) {
      fill(this.footnote, problemBox(problemOf(error)));
    }
  }

  private rebuild(): void {
    this.roots = branches(this.catalog, this.filter.value.trim().toLowerCase());
    this.current = 0;
    this.draw();
  }

  private async toggle(branch: Branch): Promise<void> {
    if (!opens(branch)) return;
    branch.children ??= await branch.load?.().catch((error) => void report(error));
    branch.open = !branch.open && branch.children !== undefined;
    this.draw();
  }

  private moveTo(index: number): void {
    this.list.children[this.current]?.setAttribute("tabindex", "-1");
    this.current = clamp(index, 0, this.lines.length - 1);
    const item = this.list.children[this.current] as HTMLElement | undefined;
    item?.setAttribute("tabindex", "0");
    item?.focus();
  }

  private draw(): void {
    const hadFocus = this.list.contains(document.activeElement);
    const all = flatten(this.roots, 1);
    this.lines = all.slice(0, maxLines);
    fill(this.list, ...this.lines.map((line, index) => this.item(line, index)));
    const lack = this.catalog.tables.length === 0 ? "There is no table that you may read." : "No table matches.";
    const isEmpty = this.catalog.tables.length === 0 || all.length === 0;
    fill(this.footnote, isEmpty && lack, all.length > maxLines && "There are more. Type a name to find one.");
    if (hadFocus) this.moveTo(this.current);
  }

  private item({ branch, level }: Line, index: number): HTMLElement {
    const { table, sql, trouble } = branch;
    const preview = table && iconButton("play", `Preview ${branch.label}`, () => this.actions.preview(table));
    preview?.setAttribute("tabindex", "-1");
    const item = h(
      "div",
      {
        role: "treeitem",
        tabindex: index === this.current ? 0 : -1,
        title: trouble ?? branch.label,
        "aria-label": branch.label,
        "aria-level": level,
        "aria-expanded": opens(branch) ? Boolean(branch.open) : undefined,
        onclick: (event: MouseEvent) => {
          this.moveTo(index);
          if (preview?.contains(event.target as Node)) return;
          if (opens(branch)) this.toggle(branch);
          else if (sql) this.actions.insert(sql);
        },
      },
      h("span", { class: "twist" }, opens(branch) && icon("chevron")),
      branch.icon && icon(branch.icon),
      h("span", { class: "label" }, branch.label),
      h("span", { class: trouble ? "note trouble" : "note" }, trouble ? "unreachable" : branch.note),
      preview,
    );
    return styled(item, { "--level": String(level) });
  }
}

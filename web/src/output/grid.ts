import { isNumeric, number } from "../format.ts";
import type { Cell, Column } from "../model.ts";
import { arrange, clamp, drag, h, keys, styled } from "../ui/dom.ts";
import { report, showDialog, toast } from "../ui/parts.ts";
import { RowCache } from "./row_cache.ts";

const rowHeight = 28;
const headerHeight = 44;
const characterWidth = 7.5;
const cellPadding = 28;
const minColumnWidth = 64;
const maxFittedWidth = 420;
/** Rows past the edge of the view that are fetched ahead. */
const margin = 50;
/** Browsers cap an element's height, so past this the scroll bar is scaled. */
const maxScrollHeight = 8_000_000;

const fit = (characters: number) => clamp(characters * characterWidth + cellPadding, minColumnWidth, maxFittedWidth);

/** A result's rows. Only the cells in view exist, so its cost does not grow with the result. */
export class Grid {
  readonly element: HTMLElement;
  private readonly sizer = h("div", { role: "presentation" });
  private readonly view = h("div", { class: "view", role: "presentation" });
  private readonly cache: RowCache;
  private readonly widths: number[];
  private isFitted = false;
  private count = 0;
  /** How far down the rows the view is, in pixels, and the scroll position that stands for it. */
  private top = 0;
  private scrollTop = 0;
  private cursor = { row: 0, column: 0 };
  private frame = 0;
  /** The rows in view that have their values, to reuse for as long as `layout` stays. The header is row -1. */
  private drawn = new Map<number, HTMLElement>();
  private layout = "";

  constructor(
    id: string,
    private readonly columns: Column[],
  ) {
    this.cache = new RowCache(id, () => this.redraw());
    this.widths = columns.map(({ name, type }) => fit(Math.max(name.length, Math.min(type.length, 16))));
    this.sizer.append(this.view);
    this.element = h(
      "div",
      { class: "grid", role: "grid", tabindex: 0, "aria-label": "Rows", "aria-colcount": columns.length },
      this.sizer,
    );
    this.element.onscroll = () => this.followScrollBar();
    this.element.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    this.element.ondblclick = () => this.inspect().catch(report);
    this.element.onkeydown = keys({
      ArrowDown: () => this.move(1, 0),
      ArrowUp: () => this.move(-1, 0),
      ArrowRight: () => this.move(0, 1),
      ArrowLeft: () => this.move(0, -1),
      PageDown: () => this.move(Math.floor(this.bodyHeight / rowHeight), 0),
      PageUp: () => this.move(-Math.floor(this.bodyHeight / rowHeight), 0),
      Home: () => this.move(0, -Infinity),
      End: () => this.move(0, Infinity),
      "Mod-Home": () => this.move(-Infinity, 0),
      "Mod-End": () => this.move(Infinity, 0),
      "Mod-c": () => this.copy().catch(report),
      Enter: () => this.inspect().catch(report),
    });
    new ResizeObserver(() => this.scrollTo(this.top)).observe(this.element);
  }

  /** So many rows have reached the node. */
  grow(count: number): void {
    if (count === this.count) return;
    this.count = count;
    this.element.setAttribute("aria-rowcount", String(count + 1));
    styled(this.sizer, { height: headerHeight + Math.min(count * rowHeight, maxScrollHeight) });
    this.scrollTo(this.top);
  }

  private get bodyHeight(): number {
    return this.element.clientHeight - headerHeight;
  }

  private get gutterWidth(): number {
    return Math.max(48, number(this.count).length * characterWidth + 20);
  }

  /** Pixels of rows for each pixel of the scroll bar. */
  private get scale(): number {
    return Math.max(1, (this.count * rowHeight - this.bodyHeight) / (maxScrollHeight - this.bodyHeight));
  }

  private leftOf(column: number): number {
    return this.widths.slice(0, column).reduce((sum, width) => sum + width, 0);
  }

  private scrollTo(top: number): void {
    this.top = clamp(top, 0, this.count * rowHeight - this.bodyHeight);
    this.element.scrollTop = this.top / this.scale;
    this.scrollTop = this.element.scrollTop;
    this.redraw();
  }

  private followScrollBar(): void {
    if (this.element.scrollTop !== this.scrollTop) {
      this.scrollTop = this.element.scrollTop;
      this.top = this.scrollTop * this.scale;
    }
    this.redraw();
  }

  /** A scaled scroll bar would make the wheel skip rows. */
  private turnWheel(event: WheelEvent): void {
    if (this.scale === 1 || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : rowHeight;
    this.element.scrollLeft += event.deltaX * unit;
    this.scrollTo(this.top + event.deltaY * unit);
  }

  private move(rows: number, columns: number): void {
    const row = clamp(this.cursor.row + rows, 0, this.count - 1);
    const column = clamp(this.cursor.column + columns, 0, this.columns.length - 1);
    this.cursor = { row, column };
    const leastLeft = this.leftOf(column + 1) + this.gutterWidth - this.element.clientWidth;
    this.element.scrollLeft = Math.min(Math.max(this.element.scrollLeft, leastLeft), this.leftOf(column));
    this.scrollTo(clamp(this.top, (row + 1) * rowHeight - this.bodyHeight, row * rowHeight));
  }

  private async copy(): Promise<void> {
    await navigator.clipboard.writeText((await this.cache.whole(this.cursor.row, this.cursor.column)) ?? "");
    toast("copied the value");
  }

  private async inspect(): Promise<void> {
    const { row, column } = this.cursor;
    if (row >= this.count) return;
    const value = await this.cache.whole(row, column);
    const text = h("pre", { class: value === null ? "value null" : "value", tabindex: 0 }, value ?? "NULL");
    showDialog(`${this.columns[column]?.name}, row ${number(row + 1)}`, text);
  }

  private redraw(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (this.element.clientHeight > 0) this.draw();
    });
  }

  private fitColumns(): void {
    for (let row = 0; row < margin; ++row) {
      for (const [column, value] of this.cache.get(row)?.entries() ?? []) {
        this.widths[column] = Math.max(this.widths[column] ?? 0, fit(value?.length ?? 0));
        this.isFitted = true;
      }
    }
  }

  private draw(): void {
    if (!this.isFitted) this.fitColumns();
    const { clientWidth, clientHeight, scrollLeft } = this.element;
    const first = Math.floor(this.top / rowHeight);
    const end = Math.min(this.count, Math.ceil((this.top + this.bodyHeight) / rowHeight));
    this.cache.want(first, Math.min(this.count, end + margin));

    const gutter = this.gutterWidth;
    const places: { column: number; left: number; width: number }[] = [];
    let left = gutter - scrollLeft;
    for (const [column, width] of this.widths.entries()) {
      if (left + width > 0 && left < clientWidth) places.push({ column, left, width });
      left += width;
    }
    const line = (row: number, cell: (column: number) => HTMLElement) =>
      h(
        "div",
        { role: "row", class: row < 0 ? "head" : undefined, "aria-rowindex": row + 2 },
        ...places.map(({ column, ...place }) => styled(cell(column), place)),
        styled(h("div", { class: "gutter", "aria-hidden": true }, row >= 0 && number(row + 1)), { width: gutter }),
      );
    const layout = JSON.stringify([places, gutter, this.cursor]);
    const reusable = layout === this.layout ? this.drawn : undefined;
    const head = reusable?.get(-1) ?? line(-1, (column) => this.heading(column));
    this.layout = layout;
    this.drawn = new Map([[-1, head]]);
    const lines = [head];
    for (let row = first; row < end; ++row) {
      const values = this.cache.get(row);
      const element = reusable?.get(row) ?? line(row, (column) => this.cell(row, column, values?.[column]));
      if (values) this.drawn.set(row, element);
      lines.push(styled(element, { translate: `0 ${headerHeight + Math.round(row * rowHeight - this.top)}px` }));
    }
    styled(this.sizer, { width: left + scrollLeft, "min-height": clientHeight });
    arrange(styled(this.view, { width: clientWidth, height: clientHeight }), lines);
    this.element.setAttribute("aria-activedescendant", `cell-${this.cursor.row}-${this.cursor.column}`);
  }

  private heading(column: number): HTMLElement {
    const { name = "", type = "" } = this.columns[column] ?? {};
    const resize = (press: PointerEvent) => {
      const width = this.widths[column] ?? 0;
      drag(press, (right) => {
        this.widths[column] = Math.max(minColumnWidth, width + right);
        this.redraw();
      });
    };
    return h(
      "div",
      { role: "columnheader", class: isNumeric(type) ? "numeric" : undefined, title: `${name} ${type}` },
      h("b", {}, name),
      h("small", {}, type.toLowerCase()),
      h("i", { onpointerdown: resize }),
    );
  }

  private cell(row: number, column: number, value: Cell | undefined): HTMLElement {
    const look = [isNumeric(this.columns[column]?.type ?? "") && "numeric", value === null && "null"];
    const cell = h(
      "div",
      {
        role: "gridcell",
        id: `cell-${row}-${column}`,
        class: value === undefined ? "pending" : look.filter(Boolean).join(" "),
        "aria-colindex": column + 1,
        "aria-selected": row === this.cursor.row && column === this.cursor.column,
        // Drawing again now would replace the cell between the clicks of a double click.
        onpointerdown: () => {
          this.view.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
          cell.setAttribute("aria-selected", "true");
          this.cursor = { row, column };
        },
      },
      value === null ? "NULL" : value?.replace(/\r?\n/g, "↵"),
    );
    return cell;
  }
}

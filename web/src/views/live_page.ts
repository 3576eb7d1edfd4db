import { problemOf } from "../api.ts";
import { type Child, fill, h, pause } from "../ui/dom.ts";
import { problemBox } from "../ui/parts.ts";

const refreshMilliseconds = 2000;

/** A page that keeps itself up to date for as long as it is shown. */
export class LivePage<Data> {
  readonly element: HTMLElement;
  private readonly body = h("div", { class: "body" });
  private data?: Data;
  private shown = "";

  constructor(
    header: { title: string; lead: string; tools?: Child },
    private readonly fetch: () => Promise<Data>,
    private readonly render: (data: Data) => HTMLElement,
  ) {
    const titles = h("div", {}, h("h1", {}, header.title), h("p", {}, header.lead));
    this.element = h("main", { class: "page" }, h("header", {}, titles, header.tools), this.body);
    this.watch();
  }

  async refresh(): Promise<void> {
    try {
      this.data = await this.fetch();
      const latest = JSON.stringify(this.data);
      if (latest !== this.shown) this.draw();
      this.shown = latest;
    } catch (error) {
      this.shown = "";
      fill(this.body, problemBox(problemOf(error)));
    }
  }

  /** The focus and the scroll position stay where they were. */
  draw(): void {
    if (this.data === undefined) return;
    const focused = document.activeElement?.id;
    const { scrollLeft = 0, scrollTop = 0 } = this.body.firstElementChild ?? {};
    fill(this.body, this.render(this.data));
    this.body.firstElementChild?.scrollTo(scrollLeft, scrollTop);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  private async watch(): Promise<void> {
    do {
      if (!document.hidden || this.data === undefined) await this.refresh();
      await pause(refreshMilliseconds);
    } while (this.element.isConnected);
  }
}

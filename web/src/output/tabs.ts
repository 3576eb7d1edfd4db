import { h, keys } from "../ui/dom.ts";
import { type IconName, icon } from "../ui/icons.ts";

/** A row of tabs, of which one is chosen. */
export class Tabs<Name extends string> {
  readonly element = h("div", { class: "tabs", role: "tablist" });
  private readonly names: Name[];

  constructor(
    icons: Record<Name, IconName>,
    public current: Name,
    private readonly changed: () => void,
  ) {
    this.names = Object.keys(icons) as Name[];
    for (const name of this.names) {
      const onclick = () => this.choose(name);
      this.element.append(h("button", { type: "button", role: "tab", onclick }, icon(icons[name]), name));
    }
    const step = (by: number) => () => {
      const index = (this.names.indexOf(this.current) + by + this.names.length) % this.names.length;
      this.choose(this.names[index] ?? this.current);
      (this.element.children[index] as HTMLElement).focus();
    };
    this.element.onkeydown = keys({ ArrowRight: step(1), ArrowLeft: step(-1) });
    this.set(current);
  }

  /** Marks a tab as chosen, and tells nobody. */
  set(name: Name): void {
    this.current = name;
    for (const [index, tab] of [...this.element.children].entries()) {
      tab.setAttribute("aria-selected", String(this.names[index] === name));
      tab.setAttribute("tabindex", this.names[index] === name ? "0" : "-1");
    }
  }

  private choose(name: Name): void {
    this.set(name);
    this.changed();
  }
}

import { api } from "../api.ts";
import { h } from "../ui/dom.ts";
import { button, report } from "../ui/parts.ts";

const formats = [
  { format: "csv", title: "CSV", note: "For spreadsheets. Text never becomes a formula." },
  { format: "json", title: "JSON", note: "An array of objects." },
  { format: "parquet", title: "Parquet", note: "Compact, with exact types." },
];

/** The browser saves the file itself, from a link that works once, so the page never holds it. */
export function downloadMenu(id: string): HTMLElement {
  const save = async (format: string) => {
    menu.hidePopover();
    h("a", { href: await api.downloadLink(id, format), download: "" }).click();
  };
  const menu = h(
    "div",
    { class: "menu", popover: "auto" },
    ...formats.map(({ format, title, note }) =>
      h(
        "button",
        { type: "button", onclick: () => save(format).catch(report) },
        h("b", {}, title),
        h("small", {}, note),
      ),
    ),
  );
  const opener = button("download", "Download", () => {
    const { bottom, right } = opener.getBoundingClientRect();
    menu.style.inset = `${bottom + 6}px ${innerWidth - right}px auto auto`;
  });
  opener.popoverTargetElement = menu;
  return h("div", {}, opener, menu);
}

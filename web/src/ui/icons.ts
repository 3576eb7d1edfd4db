import { svg } from "./dom.ts";

// Strokes on a grid of 16 by 16.
const paths = {
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  chart: "M2.5 2.5v11h11M6 10.5v-3M9 10.5v-6M12 10.5v-4",
  check: "m3 8.5 3.2 3L13 4.5",
  chevron: "m6 4 4 4-4 4",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5v3.2l2 1.3",
  close: "m4 4 8 8M12 4l-8 8",
  code: "m3 4.5 3.5 3.5L3 11.5M8.5 12H13",
  download: "M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  leave: "M6.5 2.5H3v11h3.5M6.5 8H14M11 5l3 3-3 3",
  map: "M6.2 2h3.6v3.6H6.2zM1.7 10.4h3.6V14H1.7zM10.7 10.4h3.6V14h-3.6zM8 5.6V8M3.5 10.4V8h9v2.4",
  messages: "M2.5 5h11M11 2.5 13.5 5 11 7.5M13.5 11h-11M5 8.5 2.5 11 5 13.5",
  plan: "M1.5 2.5h4v4h-4zM1.5 9.5h4v4h-4zM10.5 6h4v4h-4zM5.5 4.5H8v7H5.5M8 8h2.5",
  play: "M4.5 3v10l8-5z",
  refresh: "M13 5.5A5.5 5.5 0 1 0 13.5 8.5M13.3 2.3v3.4H10",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.2 3.2",
  site: "M2.5 2.5h11V7h-11zM2.5 9h11v4.5h-11zM5 4.75h.1M5 11.25h.1",
  source: "M3 4c0-2.5 10-2.5 10 0s-10 2.5-10 0v8c0 2.5 10 2.5 10 0V4M3 8c0 2.5 10 2.5 10 0",
  stop: "M4 4h8v8H4z",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
  theme: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7z",
  trash: "M3 4.5h10M6 4.5v-2h4v2M4.3 4.5l.7 9h6l.7-9",
};

export type IconName = keyof typeof paths;

export function icon(name: IconName): SVGElement {
  return svg(
    "svg",
    { class: `icon ${name}-icon`, viewBox: "0 0 16 16", "aria-hidden": true },
    svg("path", { d: paths[name] }),
  );
}

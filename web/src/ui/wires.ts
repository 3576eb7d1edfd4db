// Draws labelled curves between the boxes of a diagram, wherever the style sheet has put them.
import { fill, h, styled, svg } from "./dom.ts";

export interface Wire {
  from: HTMLElement;
  to: HTMLElement;
  labels: string[];
  look?: string;
  width?: number;
  /** Bows out to the left, between two boxes of one column. */
  bow?: number;
}

export function wire(diagram: HTMLElement, wires: Wire[]): HTMLElement {
  const curves = svg("svg", { class: "wires", "aria-hidden": true });
  const labels = h("div", { class: "wire-labels" });
  diagram.append(curves, labels);

  const draw = () => {
    const origin = diagram.getBoundingClientRect();
    const side = (element: HTMLElement, which: "left" | "right") => {
      const box = element.getBoundingClientRect();
      return [box[which] - origin.left, box.top + box.height / 2 - origin.top] as const;
    };
    fill(curves);
    fill(labels);
    for (const { from, to, labels: lines, look = "", width = 1.5, bow } of wires) {
      const [x1, y1] = side(from, bow ? "left" : "right");
      const [x2, y2] = side(to, "left");
      const turn = bow ? x1 - bow : (x1 + x2) / 2;
      const curve = svg("path", {
        d: `M${x1} ${y1}C${turn} ${y1} ${turn} ${y2} ${x2 - 7} ${y2}`,
        "stroke-width": width,
      });
      curves.append(svg("g", { class: look }, curve, svg("path", { class: "tip", d: `M${x2} ${y2}l-9 -5v10z` })));
      const label = h("div", { class: `wire-label ${look}` }, ...lines.map((line) => h("span", {}, line)));
      labels.append(styled(label, { left: bow ? x1 - 0.75 * bow : turn, top: (y1 + y2) / 2 }));
    }
  };
  new ResizeObserver(draw).observe(diagram);
  return diagram;
}

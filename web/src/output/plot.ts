// Draws points as bars, a line or dots.
import { svg } from "../ui/dom.ts";

export type Kind = "Bars" | "Line" | "Dots";

export interface Point {
  x: number;
  y: number;
  label: string;
  /** `y` with all its digits. */
  value: string;
}

export interface Frame {
  width: number;
  height: number;
  /** Whether `x` is a time in milliseconds, a number, or only the row's position. */
  axis: "time" | "number" | "label";
}

const margin = { top: 20, right: 56, bottom: 40, left: 72 };
const labelCharacterWidth = 6.6;
const day = 86_400_000;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });

/** About five round numbers that span the values. */
function roundTicks(values: number[]): number[] {
  const low = Math.min(...values);
  const high = Math.max(...values);
  const rough = (high - low || Math.abs(high) || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const steps = Math.max(1, Math.ceil(high / step) - first);
  return Array.from({ length: Math.min(steps, 10) + 1 }, (_, index) => (first + index) * step);
}

function scale(values: number[], from: number, to: number): (value: number) => number {
  const low = Math.min(...values);
  const span = Math.max(...values) - low;
  return (value) => from + (span ? (value - low) / span : 0.5) * (to - from);
}

function xTicks(points: Point[], { width, axis }: Frame): { at: number; text: string }[] {
  const xs = points.map((point) => point.x);
  if (axis === "number") return roundTicks(xs).map((at) => ({ at, text: compact.format(at) }));
  const room = width - margin.left - margin.right;
  if (axis === "time") {
    const low = Math.min(...xs);
    const span = Math.max(...xs) - low;
    const count = span ? Math.max(2, Math.floor(room / 180)) : 1;
    return Array.from({ length: count }, (_, index) => {
      const at = low + (span * index) / Math.max(1, count - 1);
      return {
        at,
        text: new Date(at)
          .toISOString()
          .slice(0, span > count * day ? 10 : 16)
          .replace("T", " "),
      };
    });
  }
  const every = Math.ceil((points.length * 56) / room);
  const letters = Math.floor(((room / points.length) * every) / labelCharacterWidth) - 1;
  const cut = (label: string) => (label.length > letters ? `${label.slice(0, letters - 1)}…` : label);
  return points.filter((_, index) => index % every === 0).map(({ x, label }) => ({ at: x, text: cut(label) }));
}

export function plot(kind: Kind, points: Point[], frame: Frame, description: string): SVGElement {
  const { width, height } = frame;
  const right = width - margin.right;
  const bottom = height - margin.bottom;
  const heights = roundTicks([...points.map((point) => point.y), ...(kind === "Bars" ? [0] : [])]);
  const ticks = xTicks(points, frame);
  const slot = frame.axis === "label" ? (right - margin.left) / points.length : 0;
  const xs = [...points.map((point) => point.x), ...ticks.map((tick) => tick.at)];
  const x = scale(xs, margin.left + slot / 2, right - slot / 2);
  const y = scale(heights, bottom, margin.top);

  const mark = (point: Point) => {
    const tip = svg("title", {}, `${point.label}: ${point.value}`);
    if (kind !== "Bars") return svg("circle", { cx: x(point.x), cy: y(point.y), r: 3.5 }, tip);
    const breadth = Math.min(slot * 0.66, 96);
    const box = { x: x(point.x) - breadth / 2, y: Math.min(y(0), y(point.y)), height: Math.abs(y(point.y) - y(0)) };
    return svg("rect", { ...box, width: breadth, rx: 3 }, tip);
  };
  const trail = points.toSorted((one, other) => one.x - other.x).map((point) => `${x(point.x)},${y(point.y)}`);
  return svg(
    "svg",
    { class: `plot ${kind.toLowerCase()}`, width, height, role: "img", "aria-label": description },
    ...heights.flatMap((value) => [
      svg("line", { x1: margin.left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: margin.left - 10, y: y(value) + 4, "text-anchor": "end" }, compact.format(value)),
    ]),
    ...ticks.map(({ at, text }) => svg("text", { x: x(at), y: bottom + 22, "text-anchor": "middle" }, text)),
    kind === "Line" && svg("polyline", { points: trail.join(" ") }),
    ...points.map(mark),
  );
}

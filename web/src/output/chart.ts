// A chart of a result's first rows, with its columns to choose.
import { api } from "../api.ts";
import { count, isNumeric, isTemporal, number } from "../format.ts";
import type { Cell, Column, Result } from "../model.ts";
import { fill, h } from "../ui/dom.ts";
import { blank } from "../ui/parts.ts";
import { type Frame, type Kind, type Point, plot } from "./plot.ts";

const kinds: Kind[] = ["Bars", "Line", "Dots"];
const maxBars = 100;
const maxPoints = 5000;
const labelBytes = 80;

function choice(label: string, options: string[], chosen: number): [HTMLElement, HTMLSelectElement] {
  const select = h("select", {}, ...options.map((text) => h("option", {}, text)));
  select.selectedIndex = chosen;
  return [h("label", {}, label, select), select];
}

/** A time with no zone is read as UTC, and the axis shows UTC, so it appears as it was written. */
function readTime(text: string): number {
  return Date.parse(/:.*[+-]\d\d(:\d\d)?$/.test(text) ? text : `${text.includes(":") ? text : `${text} 00:00`}Z`);
}

function toPoints(rows: Cell[][], xs: number[], y: number, axis: Frame["axis"]): Point[] {
  return rows.flatMap((row, index) => {
    const label = xs.map((column) => row[column] ?? "NULL").join(" · ");
    const value = row[y] ?? "NULL";
    const x = { label: index, number: Number(label), time: readTime(label) }[axis];
    return Number.isFinite(x) && Number.isFinite(Number(value)) ? [{ x, y: Number(value), label, value }] : [];
  });
}

function axisOf(kind: Kind, columns: Column[], xs: number[]): Frame["axis"] {
  const type = kind !== "Bars" && xs.length === 1 ? (columns[xs[0] ?? 0]?.type ?? "") : "";
  return isTemporal(type) ? "time" : isNumeric(type) ? "number" : "label";
}

export async function chart({ id, columns = [], rows: total }: Result): Promise<HTMLElement> {
  const all = [...columns.keys()];
  const numeric = all.filter((column) => isNumeric(columns[column]?.type ?? ""));
  if (numeric.length === 0 || total === 0) {
    return blank("chart", "Nothing to chart", h("p", {}, "A chart needs rows with a column of numbers."));
  }
  const rows = await api.rows(id, 0, maxPoints, labelBytes);
  const nameOf = (some: number[]) => some.map((column) => columns[column]?.name).join(" · ");
  const others = all.filter((column) => !numeric.includes(column));
  const time = others.find((column) => isTemporal(columns[column]?.type ?? ""));
  const xChoices = [...all.map((column) => [column]), ...(others.length > 1 ? [others] : [])];
  const firstX = time ?? (others.length > 1 ? all.length : (others[0] ?? 0));

  const [kindField, kindChoice] = choice("Chart", kinds, time !== undefined || total > maxBars ? 1 : 0);
  const [xField, xChoice] = choice("Across", xChoices.map(nameOf), firstX);
  const [yField, yChoice] = choice(
    "Up",
    numeric.map((column) => nameOf([column])),
    numeric.length - 1,
  );
  const note = h("span", { class: "note" });
  const canvas = h("div", { class: "canvas" });

  const draw = () => {
    const kind = kinds[kindChoice.selectedIndex] ?? "Bars";
    const xs = xChoices[xChoice.selectedIndex] ?? [];
    const y = numeric[yChoice.selectedIndex] ?? 0;
    const shown = rows.slice(0, kind === "Bars" ? maxBars : maxPoints);
    const frame = { width: canvas.clientWidth, height: canvas.clientHeight, axis: axisOf(kind, columns, xs) };
    const points = toPoints(shown, xs, y, frame.axis);
    const lacking = shown.length - points.length;
    fill(
      note,
      shown.length < total && `The first ${number(shown.length)} of ${count(total, "row")}. `,
      lacking > 0 && `Left out: ${count(lacking, "row")} with no value.`,
    );
    const canDraw = points.length > 0 && frame.width > 200;
    fill(canvas, canDraw && plot(kind, points, frame, `${nameOf([y])} by ${nameOf(xs)}`));
  };
  new ResizeObserver(draw).observe(canvas);
  return h("div", { class: "chart" }, h("header", { onchange: draw }, kindField, xField, yField, note), canvas);
}

// Small pieces that several views share.
import { problemOf } from "../api.ts";
import { sentence } from "../format.ts";
import type { Problem, Result } from "../model.ts";
import { type Child, h } from "./dom.ts";
import { type IconName, icon } from "./icons.ts";

const toastMilliseconds = 5000;

export const modifierKey = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl";

export function button(name: IconName, label: string, onclick: () => unknown, look = ""): HTMLButtonElement {
  return h("button", { type: "button", class: `button ${look}`, onclick }, icon(name), label);
}

export function iconButton(name: IconName, label: string, onclick: () => unknown): HTMLButtonElement {
  return h("button", { type: "button", class: "icon-button", title: label, "aria-label": label, onclick }, icon(name));
}

export function brand(): HTMLElement {
  return h("span", { class: "brand" }, h("img", { src: "/icon.svg", alt: "" }), "AQuES");
}

/** What stands in a pane that has nothing to show. */
export function blank(name: IconName, title: string, ...more: Child[]): HTMLElement {
  return h("div", { class: "blank" }, icon(name), h("h2", {}, title), ...more);
}

export function problemBox({ message, hint }: Problem, ...more: Child[]): HTMLElement {
  const text = h("div", {}, h("strong", {}, sentence(message)), hint && h("p", {}, sentence(hint)), ...more);
  return h("div", { class: "problem", role: "alert" }, icon("alert"), text);
}

export function stateBadge(state: Result["state"]): HTMLElement {
  return h("span", { class: `badge ${state}` }, sentence(state));
}

export function toast(text: string): void {
  document.querySelector(".toast")?.remove();
  const note = document.body.appendChild(h("div", { class: "toast", role: "status" }, sentence(text)));
  setTimeout(() => note.remove(), toastMilliseconds);
}

/** Tells of a failure that has no place of its own in the page. */
export function report(error: unknown): void {
  toast(problemOf(error).message);
}

export function showDialog(title: string, ...body: Child[]): void {
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog: HTMLDialogElement = h(
    "dialog",
    { "aria-label": title, closedby: "any", onclose: () => dialog.remove() },
    h("header", {}, h("h2", {}, title), close),
    ...body,
  );
  document.body.appendChild(dialog).showModal();
}

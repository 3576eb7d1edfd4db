import { recall, remember } from "../storage.ts";
import { clamp, drag, h, keys, styled } from "../ui/dom.ts";

const minHeight = 64;
const usualHeight = 200;
/** What is always left for the pane below. */
const reserved = 260;
const keyStep = 21;

/** A bar that sets the height of the pane above it. */
export function splitter(pane: HTMLElement): HTMLElement {
  const resize = (wanted: number) => {
    const height = Math.round(clamp(wanted, minHeight, innerHeight - reserved));
    styled(pane, { height });
    bar.setAttribute("aria-valuenow", String(height));
    remember("editor-height", String(height));
  };
  const bar = h("div", {
    class: "splitter",
    role: "separator",
    tabindex: 0,
    "aria-label": "Height of the editor",
    onpointerdown: (press: PointerEvent) => {
      const height = pane.offsetHeight;
      drag(press, (_, down) => resize(height + down));
    },
    onkeydown: keys({
      ArrowUp: () => resize(pane.offsetHeight - keyStep),
      ArrowDown: () => resize(pane.offsetHeight + keyStep),
    }),
  });
  resize(Number(recall("editor-height")) || usualHeight);
  return bar;
}

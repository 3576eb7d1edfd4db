// Builds elements. A string becomes a text node and never markup, so no value or name can run in the page.

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => unknown)>;

function dress<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value as EventListener);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return dress(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces an element's children. */
export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

/** Like `fill`, but children that stay, in the same order, are not laid out again. */
export function arrange(element: Element, children: Element[]): void {
  for (const old of [...element.children]) if (!children.includes(old)) old.remove();
  for (const [index, child] of children.entries()) {
    if (element.children[index] !== child) element.insertBefore(child, element.children[index] ?? null);
  }
}

/** Sets styles in pixels, or as given. The page's policy forbids `style` attributes. */
export function styled<E extends HTMLElement>(element: E, styles: Record<string, string | number>): E {
  for (const [name, value] of Object.entries(styles)) {
    element.style.setProperty(name, typeof value === "number" ? `${value}px` : value);
  }
  return element;
}

/** Follows the pointer from a press until its release. */
export function drag(press: PointerEvent, move: (right: number, down: number) => void): void {
  press.preventDefault();
  const released = new AbortController();
  const { signal } = released;
  addEventListener("pointermove", (event) => move(event.clientX - press.clientX, event.clientY - press.clientY), {
    signal,
  });
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => released.abort(), { signal });
}

/** A `keydown` listener that runs the key's action, if it has one. */
export function keys(actions: Record<string, (event: KeyboardEvent) => unknown>): (event: KeyboardEvent) => void {
  return (event) => {
    const action = actions[`${event.ctrlKey || event.metaKey ? "Mod-" : ""}${event.key}`];
    if (!action || event.altKey) return;
    event.preventDefault();
    action(event);
  };
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(value, high));
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}

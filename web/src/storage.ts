// What the browser remembers. Unlike a cookie, it is hidden from other ports of the same host.

type Key = "token" | "theme" | "editor-height" | `draft of ${string}` | `result of ${string}`;

export function recall(key: Key): string | null {
  return localStorage.getItem(key);
}

export function remember(key: Key, value: string | null): void {
  if (value === null) localStorage.removeItem(key);
  else localStorage.setItem(key, value);
}

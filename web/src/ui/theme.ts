// Light or dark: as the system says, until the user chooses.
import { recall, remember } from "../storage.ts";

export function applyTheme(): void {
  document.documentElement.style.colorScheme = recall("theme") ?? "";
}

export function toggleTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (recall("theme") ?? system) === "dark" ? "light" : "dark";
  remember("theme", next === system ? null : next);
  applyTheme();
}

// What surrounds the views: the top bar, the choice of a view by the address, and the keys that work everywhere.
import { api } from "../api.ts";
import type { Session } from "../model.ts";
import { remember } from "../storage.ts";
import { fill, h, keys } from "../ui/dom.ts";
import { type IconName, icon } from "../ui/icons.ts";
import { brand, iconButton, report } from "../ui/parts.ts";
import { toggleTheme } from "../ui/theme.ts";
import { federationPage } from "./federation.ts";
import { historyPage } from "./history.ts";
import { Workbench } from "./workbench.ts";

const pages: Record<string, () => HTMLElement> = { "#/history": historyPage, "#/federation": federationPage };

async function logOut({ user }: Session): Promise<void> {
  await api.logOut();
  for (const key of ["token", `draft of ${user}`, `result of ${user}`] as const) remember(key, null);
  location.replace("/");
}

export function showConsole(session: Session): void {
  const link = (href: string, name: IconName, title: string) => h("a", { href }, icon(name), title);
  const links = [
    link("#/", "code", "Query"),
    link("#/history", "clock", "History"),
    link("#/federation", "map", "Federation"),
  ];
  const bar = h(
    "header",
    { class: "top" },
    brand(),
    h("span", { class: "chip", title: "This node" }, icon("site"), session.node),
    h("nav", {}, ...links),
    h("span", { class: "user" }, session.user),
    iconButton("theme", "Switch between light and dark", toggleTheme),
    iconButton("leave", "Log out", () => logOut(session).catch(report)),
  );
  const workbench = new Workbench(session);
  fill(document.body, bar, workbench.element);
  document.title = `${session.node} · AQuES`;

  let page: HTMLElement | undefined;
  const route = () => {
    page?.remove();
    page = pages[location.hash]?.();
    workbench.element.hidden = page !== undefined;
    for (const each of links) each.ariaCurrent = each.hash === (page ? location.hash : "#/") ? "page" : null;
    if (page) return document.body.append(page);
    const id = /^#\/results\/(.+)/.exec(location.hash)?.[1];
    if (!id) history.replaceState(null, "", workbench.address);
    workbench.open(id);
  };
  addEventListener("hashchange", route);
  route();

  const shortcuts = keys({
    "Mod-Enter": (event) => (event.shiftKey ? workbench.explain() : workbench.run()),
    "Mod-.": () => workbench.cancel(),
    "Mod-k": () => workbench.tree.focusFilter(),
  });
  // Before the editor, which has its own use for some of them.
  addEventListener("keydown", (event) => page || shortcuts(event), { capture: true });
}

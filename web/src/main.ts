import { api, problemOf } from "./api.ts";
import type { Problem } from "./model.ts";
import { recall } from "./storage.ts";
import { fill, h } from "./ui/dom.ts";
import { problemBox } from "./ui/parts.ts";
import { applyTheme } from "./ui/theme.ts";
import { showConsole } from "./views/frame.ts";
import { logIn } from "./views/login.ts";

const linkPrefix = "#login=";

/** Spends the administrator's link, if the address holds one. Returns why that failed. */
async function followLink(): Promise<Problem | undefined> {
  if (!location.hash.startsWith(linkPrefix)) return undefined;
  const link = location.hash.slice(linkPrefix.length);
  history.replaceState(null, "", "/");
  return api.logIn({ link }).then(() => undefined, problemOf);
}

applyTheme();
// A link that is pasted over an open page changes only the part after the #, and loads nothing.
addEventListener("hashchange", (event) => {
  if (!location.hash.startsWith(linkPrefix)) return;
  event.stopImmediatePropagation();
  location.reload();
});
const problem = await followLink();
if (!recall("token")) await logIn(problem);
await api.session().then(showConsole, (error) => {
  fill(document.body, h("main", { class: "login" }, problemBox(problemOf(error))));
});

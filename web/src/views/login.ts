import { api, problemOf } from "../api.ts";
import type { Problem } from "../model.ts";
import { fill, h } from "../ui/dom.ts";
import { brand, problemBox } from "../ui/parts.ts";

/** Asks for a name and a password until the node accepts them. */
export function logIn(problem?: Problem): Promise<void> {
  const user = h("input", { name: "user", autocomplete: "username", autocapitalize: "none", required: true });
  const password = h("input", { name: "password", type: "password", autocomplete: "current-password", required: true });
  const trouble = h("div", {}, problem && problemBox(problem));
  const form = h(
    "form",
    { class: "card" },
    h("h1", {}, "Log in"),
    h("label", {}, "User", user),
    h("label", {}, "Password", password),
    trouble,
    h("button", { type: "submit", class: "button primary" }, "Log in"),
  );
  const help = h("p", {}, "The administrator can use the link that ", h("code", {}, "aques serve"), " prints.");
  fill(document.body, h("main", { class: "login" }, brand(), form, help));
  user.focus();
  return new Promise((loggedIn) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      api.logIn({ user: user.value, password: password.value }).then(loggedIn, (error) => {
        fill(trouble, problemBox(problemOf(error)));
        password.select();
      });
    };
  });
}

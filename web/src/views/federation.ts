// A map of this node, its peers, and their sources.
import { api } from "../api.ts";
import { bytes, count, duration, joined, sentence } from "../format.ts";
import type { Site, Source } from "../model.ts";
import { h } from "../ui/dom.ts";
import { icon } from "../ui/icons.ts";
import { type Wire, wire } from "../ui/wires.ts";
import { LivePage } from "./live_page.ts";

function sourceLine({ name, kind, tables, error }: Source): HTMLElement {
  const note = h("span", { class: "note" }, joined(kind, !error && count(tables.length, "table")));
  return h("li", {}, icon("source"), h("b", {}, name), note, error && h("p", { class: "trouble" }, sentence(error)));
}

function siteCard(site: Site): HTMLElement {
  const [look, state] =
    site.via === null ? ["here", "This node"] : site.up ? ["finished", "Linked"] : ["failed", "Down"];
  const title = h("div", {}, h("h2", {}, site.name), site.address && h("small", {}, site.address));
  const lack = site.up ? "No sources that you may read." : sentence(site.reason || "the link is down");
  return h(
    "section",
    { class: `card site ${look}`, "aria-label": site.name },
    h("header", {}, icon("site"), title, h("span", { class: `badge ${look}` }, state)),
    site.sources.length > 0 ? h("ul", {}, ...site.sources.map(sourceLine)) : h("p", { class: "footnote" }, lack),
  );
}

function linkLabels({ up, bytes_sent: sent, bytes_received: received, round_trip_milliseconds: trip }: Site): string[] {
  if (!up) return ["no link"];
  const traffic = sent === undefined ? [] : [`${bytes(received ?? 0)} in · ${bytes(sent)} out`];
  return [joined("encrypted", Boolean(trip) && duration(trip ?? 0)), ...traffic];
}

/** A site, and to its right those that are reached through it. */
function branch(site: Site, sites: Site[], wires: Wire[], from?: HTMLElement): HTMLElement {
  const card = siteCard(site);
  if (from) wires.push({ from, to: card, look: site.up ? "link" : "link broken", width: 2, labels: linkLabels(site) });
  const beyond = sites.filter((each) => each.via === site.name).map((each) => branch(each, sites, wires, card));
  return h("div", { class: "branch" }, card, beyond.length > 0 && h("div", { class: "peers" }, ...beyond));
}

function map(sites: Site[]): HTMLElement {
  const wires: Wire[] = [];
  const roots = sites.filter((site) => site.via === null).map((site) => branch(site, sites, wires));
  return h("div", { class: "board" }, wire(h("div", { class: "diagram map" }, ...roots), wires));
}

export function federationPage(): HTMLElement {
  const lead = "This node, the nodes that it is linked to, and the sources that you can read at each.";
  return new LivePage({ title: "Federation", lead }, () => api.sites(), map).element;
}

// A plan as a picture: what each source is sent, what comes back, and what is left for this node.
import { coloured } from "../editor/language.ts";
import { bytes, count, duration, joined, sentence } from "../format.ts";
import type { Fragment, Plan } from "../model.ts";
import { type Child, h, styled } from "../ui/dom.ts";
import { type IconName, icon } from "../ui/icons.ts";
import { type Wire, wire } from "../ui/wires.ts";

const keyBow = 84;
const keyBowStep = 28;

function card(name: IconName, title: string, chip: Child, note: string, ...body: Child[]): HTMLElement {
  const header = h("header", {}, icon(name), h("b", {}, title), chip, h("span", { class: "note" }, note));
  return h("section", { class: "card" }, header, ...body);
}

function siteChip(node: string | null, here: string): HTMLElement {
  return h("span", { class: node ? "chip remote" : "chip" }, icon("site"), node ?? here);
}

function fragmentCard(fragment: Fragment, here: string): HTMLElement {
  const time = fragment.finished
    ? duration(fragment.milliseconds ?? 0)
    : fragment.finished === false && "stopped early";
  const sql = h("pre", { tabindex: 0 }, coloured(fragment.sql));
  return card(
    "source",
    fragment.sources.join(", "),
    siteChip(fragment.node, here),
    joined(`#${fragment.id}`, time),
    sql,
  );
}

function rowLabels({ rows, bytes: size, estimated_rows: estimate }: Fragment): string[] {
  if (rows === undefined) return [`about ${count(estimate, "row")}`];
  return [count(rows, "row"), bytes(size ?? 0)];
}

export function planPicture(plan: Plan, here: string): HTMLElement {
  const cards = new Map(plan.fragments.map((fragment) => [fragment.id, fragmentCard(fragment, here)]));
  const steps = plan.local.map(({ depth, fragment, operator = "", reason }, index) => {
    // A run of steps with one reason gives it once, at the step that causes it.
    const why = reason !== plan.local[index + 1]?.reason && h("small", {}, reason);
    const sources = plan.fragments.find((each) => each.id === fragment)?.sources.join(", ");
    const text = fragment ? [`#${fragment} ${sources}`] : [h("b", {}, sentence(operator)), why];
    return {
      fragment,
      element: styled(h("li", { class: fragment ? "input" : "" }, ...text), { "--depth": `${depth}` }),
    };
  });
  const replanned = plan.replans ? "planned again as it ran" : "";
  const local = card(
    "plan",
    "Here",
    siteChip(null, here),
    replanned,
    h("ol", {}, ...steps.map((step) => step.element)),
  );
  const time = plan.milliseconds !== undefined && h("small", {}, duration(plan.milliseconds));
  const answer = h("div", { class: "card answer" }, icon("table"), h("b", {}, "Result"), time);

  const most = Math.max(1, ...plan.fragments.map((fragment) => fragment.bytes ?? 0));
  const wires: Wire[] = [{ from: local, to: answer, labels: plan.rows === undefined ? [] : [count(plan.rows, "row")] }];
  // In the order in which this node reads them, their edges do not cross.
  const order = [...new Set([...steps.flatMap((step) => step.fragment ?? []), ...cards.keys()])];
  for (const fragment of plan.fragments) {
    const from = cards.get(fragment.id) ?? local;
    const readers = steps.filter((step) => step.fragment === fragment.id).map((step) => step.element);
    const width = 1.5 + (3 * (fragment.bytes ?? 0)) / most;
    for (const to of readers.length ? readers : [local]) wires.push({ from, to, width, labels: rowLabels(fragment) });
    for (const { from: giver, columns, sent } of fragment.keys) {
      const bow = keyBow + keyBowStep * (Math.abs(order.indexOf(giver) - order.indexOf(fragment.id)) - 1);
      const amount = sent === undefined ? "keys" : sent === null ? "keys not sent" : count(sent, "key");
      wires.push({
        from: cards.get(giver) ?? local,
        to: from,
        bow,
        look: "keys",
        labels: [amount, columns.join(", ")],
      });
    }
  }
  const sent = order.length > 0 && h("div", { class: "fragments" }, ...order.map((id) => cards.get(id)));
  const diagram = h("div", { class: "diagram plan" }, sent, local, answer);
  styled(diagram, { "padding-left": 28 + Math.max(0, ...wires.map((each) => each.bow ?? 0)) });
  return h("div", { class: "board", tabindex: 0 }, wire(diagram, wires));
}

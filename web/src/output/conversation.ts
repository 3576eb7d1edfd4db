// The KQML messages of one query, as a sequence diagram.
import { duration, number } from "../format.ts";
import type { Conversation, Message } from "../model.ts";
import { clamp, fill, h, keys, styled } from "../ui/dom.ts";

function arrow(message: Message, agents: string[]): HTMLElement {
  const from = agents.indexOf(message.sender);
  const to = agents.indexOf(message.receiver);
  const isFailure = ["sorry", "error"].includes(message.performative);
  const look = ["arrow", to < from && "leftward", isFailure && "failure"].filter(Boolean).join(" ");
  const text = h(
    "span",
    {},
    h("b", {}, message.performative),
    message.count > 1 && ` × ${number(message.count)}`,
    message.protocol && ` ${message.protocol}`,
  );
  const place = { "--first": `${Math.min(from, to)}`, "--span": `${Math.abs(to - from) || 0.4}` };
  return styled(h("div", { class: look }, text), place);
}

export function sequenceDiagram({ messages, state }: Conversation): HTMLElement {
  const all = [...new Set(messages.flatMap((message) => [message.sender, message.receiver]))];
  const agents = all.toSorted((one, other) => Number(one.includes("@")) - Number(other.includes("@")));
  const detail = h("pre", { class: "detail", tabindex: 0, "aria-label": "The message" });
  const lines = messages.map((message, index) =>
    h(
      "div",
      {
        role: "option",
        id: `message-${index}`,
        "aria-label": `${message.sender} to ${message.receiver}: ${message.performative}`,
        onclick: () => select(index),
      },
      h("time", {}, duration(message.milliseconds)),
      arrow(message, agents),
    ),
  );
  const list = h("div", { class: "messages", role: "listbox", tabindex: 0, "aria-label": "Messages" }, ...lines);

  let current = 0;
  const select = (index: number) => {
    lines[current]?.removeAttribute("aria-selected");
    current = clamp(index, 0, lines.length - 1);
    lines[current]?.setAttribute("aria-selected", "true");
    lines[current]?.scrollIntoView({ block: "nearest" });
    list.setAttribute("aria-activedescendant", `message-${current}`);
    fill(detail, messages[current]?.kqml);
  };
  list.onkeydown = keys({
    ArrowDown: () => select(current + 1),
    ArrowUp: () => select(current - 1),
    Home: () => select(0),
    End: () => select(lines.length),
  });
  select(0);

  const heads = agents.map((agent) => {
    const [name, node] = agent.split("@");
    return h(
      "div",
      {},
      h("span", { class: node ? "agent remote" : "agent", title: agent }, name, node && h("small", {}, node)),
    );
  });
  const cut =
    state === "cut" && h("p", { class: "footnote" }, "The query went on after the recording reached its limit.");
  const diagram = styled(h("div", { class: "sequence" }, h("header", {}, ...heads), list, cut), {
    "--agents": `${agents.length}`,
  });
  return h("div", { class: "conversation" }, h("div", { class: "scroller" }, diagram), detail);
}

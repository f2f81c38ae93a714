// A Reply's parts as elements.

import { busyWith, el } from "./dom.js";
import { emit, request } from "./server.js";

const STATES = {
  open: "Open",
  active: "Started",
  overdue: "Overdue",
  waiting: "Waiting",
  blocked: "Blocked",
  series: "Repeating",
  done: "Finished",
  deleted: "Deleted",
  gone: "Not available",
};
const BLOCKS = { body: "p", heading: "h3", quote: "blockquote", code: "pre", aside: "p.aside" };
const MARKS = { code: "code", bold: "strong", italic: "em", strike: "s" };

export const stateOf = (chip) => STATES[chip.state];

export const drawBadge = ({ priority }) =>
  priority && el("span.badge", { "data-priority": priority, title: "Priority" }, priority);

/** `whole-task.js` shows the rest of any element with a `data-task`. */
export function drawChip(chip, look = "chip") {
  const live = chip.state !== "gone" && {
    "data-task": chip.uuid,
    "data-key": `task:${chip.uuid}`,
    tabindex: 0,
    role: "button",
    "aria-description": stateOf(chip),
  };
  const title = el("bdi.title", {}, chip.title);
  return el(`span.${look}`, { "data-state": chip.state, ...live }, title, drawBadge(chip));
}

export const drawReply = (reply) => reply.parts.map(drawPart);

export function drawPart(part) {
  const buttons = drawButtons(part.buttons);
  switch (part.type) {
    case "text": {
      const block = el(BLOCKS[part.style], { dir: "auto" }, part.spans.map(drawSpan));
      return buttons ? el("div.item", {}, block, buttons) : block;
    }
    case "task":
      return part.named_above && !buttons ? null : drawCard(part, buttons);
    case "receipt": {
      const line = ({ text, failed }) => el(failed ? "li.failed" : "li", {}, text);
      return el("div.receipt", {}, el("ul", {}, part.lines.map(line)), buttons);
    }
    case "picture": {
      const src = `data:image/png;base64,${part.png_base64}`;
      return el("figure", {}, el("img", { src, alt: part.alt }), buttons);
    }
    case "file": {
      const href = `data:${part.media_type};charset=utf-8,${encodeURIComponent(part.content)}`;
      const link = el("a", { href, download: part.name }, part.name);
      return el("div.item", {}, el("p", {}, link, `: ${part.caption}`), buttons);
    }
    case "choices":
      return buttons;
  }
}

function drawCard({ chip, number, note }, buttons) {
  const about = [chip.detail, buttons && note].map((line) => line && el("small", {}, line));
  return el(
    "div.item",
    {},
    number && el("span.number", {}, number),
    el("div", {}, drawChip(chip, "task-name"), about),
    buttons,
  );
}

function drawSpan(span) {
  if (span.uuid) return drawChip(span);
  let node = span.text;
  for (const [mark, tag] of Object.entries(MARKS)) if (span[mark]) node = el(tag, {}, node);
  if (!span.url) return node;
  return el("a", { href: span.url, title: span.url, target: "_blank", rel: "noreferrer" }, node);
}

function drawButtons(buttons) {
  const pressable = buttons.filter((button) => button.id);
  return pressable.length ? el("div.buttons", {}, pressable.map(drawButton)) : null;
}

function drawButton({ id, label, action, style }) {
  const onclick = ({ currentTarget }) =>
    action.name === "filter"
      ? emit({ type: "filter", filter: action.args[0] })
      : busyWith(currentTarget, () => request({ type: "press", button: id }));
  // Chat apps need a symbol in place of an icon; here the words are enough.
  const words = label.replace(/^[▶⏹☰↩] /u, "");
  const look = action.name === "filter" ? "filter" : style;
  return el(`button.${look}`, { type: "button", "data-key": id, onclick }, words);
}

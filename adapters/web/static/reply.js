// A Reply's parts as elements.

import { drawButtons, drawChipButtons, drawFilter } from "./buttons.js";
import { drawDecision, isDecision } from "./decision.js";
import { el } from "./dom.js";
import { drawProse } from "./prose.js";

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

const quoted = ({ title }) => `“${title}”`;

/** A task or a filter that the words name gets its buttons there, and is not drawn again. */
export function drawReply({ parts }) {
  const spans = parts.flatMap((part) => part.spans ?? []);
  const lines = parts.flatMap((part) => (!part.of_tap && part.lines) || []);
  const inProse = ({ chip }) => spans.some(({ uuid }) => uuid === chip.uuid);
  const inReceipt = ({ chip }) =>
    lines.some(({ subject, text }) => subject === chip.uuid && text.includes(quoted(chip)));
  const named = parts.filter((part) => part.named_above && !part.menu);
  const byTask = (cards) => new Map(cards.map((card) => [card.chip.uuid, card]));
  const carried = {
    prose: byTask(named.filter(inProse)),
    receipt: byTask(named.filter((card) => !inProse(card) && inReceipt(card))),
  };
  const isInWords = ({ action }) =>
    action.name === "filter" && spans.some(({ filter }) => filter === action.args[0]);
  return parts
    .filter((part) => !(named.includes(part) && (inProse(part) || inReceipt(part))))
    .map((part) => ({ ...part, buttons: part.buttons.filter((button) => !isInWords(button)) }))
    .map((part) => drawOne(part, carried))
    .filter(Boolean);
}

export const drawPart = (part) => drawReply({ parts: [part] })[0];

function drawOne(part, carried) {
  if (part.type === "text" && isDecision(part)) return drawDecision(part);
  const buttons = drawButtons(part.buttons, part.chip?.title);
  switch (part.type) {
    case "text": {
      const block = drawProse(part, (span) => drawSpan(span, carried.prose));
      return buttons ? el("div.item", {}, block, buttons) : block;
    }
    case "task":
      return part.named_above && !buttons ? null : drawCard(part, buttons);
    case "receipt": {
      const lines = part.lines.map((line) => drawLine(line, part.of_tap ? null : carried.receipt));
      return el("div.receipt", {}, el("ul", {}, lines), buttons);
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

/** A `spent` card keeps the room of its note and buttons, so that no row below it moves. */
function drawCard({ chip, number, note, spent }, buttons) {
  for (const button of (spent && buttons?.children) || []) {
    button.disabled = true;
    delete button.dataset.key;
  }
  const about = [chip.detail, buttons && note].map((line) => line && el("small", {}, line));
  return el(
    spent ? "div.item.spent" : "div.item",
    {},
    number && el("span.number", {}, number),
    el("div", {}, drawChip(chip, "task-name"), about),
    buttons,
  );
}

function drawLine({ text, failed, subject }, cards) {
  const chip = cards?.get(subject)?.chip;
  const at = chip ? text.indexOf(quoted(chip)) : -1;
  const words =
    at < 0 ? text : [text.slice(0, at), drawNamed(chip, cards), text.slice(at + quoted(chip).length)];
  return el(failed ? "li.failed" : "li", {}, words);
}

/** Only the first mention of a task takes its buttons. */
function drawNamed(chip, cards) {
  const card = cards.get(chip.uuid);
  cards.delete(chip.uuid);
  if (!card) return drawChip(chip);
  return el("span.named", { "data-row": "" }, drawChip(chip), drawChipButtons(card));
}

function drawSpan(span, cards) {
  if (span.uuid) return drawNamed(span, cards);
  if (span.filter != null) return drawFilter(span.text, span.filter);
  let node = span.text;
  for (const [mark, tag] of Object.entries(MARKS)) if (span[mark]) node = el(tag, {}, node);
  if (!span.url) return node;
  return el("a", { href: span.url, title: span.url, target: "_blank", rel: "noreferrer" }, node);
}

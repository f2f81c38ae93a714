// The buttons of a message.

import { busyWith, el } from "./dom.js";
import { emit, request } from "./server.js";

const DOUBLE_CLICK = 600;
const SAME_SPOT = 6;
const ICONS = { done: "✓", start: "▶\uFE0E", stop: "■" };

let lastChange = null;

export const pressable = (buttons) => buttons.filter((button) => button.id);
/** Chat apps need a symbol in place of an icon; here the words are enough. */
const wordsOf = ({ label }) => label.replace(/^[✓▶⏹☰↩] /u, "");
const statusOf = ({ action }) => action.name === "status" && action.args[0];

/** `about` names the task, for someone who hears the button out of its row. */
export function drawButtons(buttons, about) {
  const drawn = pressable(buttons).map((button) => drawButton(button, about));
  return drawn.length ? el("div.buttons", {}, drawn) : null;
}

export function drawButton(button, about) {
  const { id, action, style, is_extra: isExtra } = button;
  if (action.name === "filter") return drawFilter(wordsOf(button), action.args[0], id);
  const properties = { type: "button", "data-key": id, "aria-description": about };
  const onclick = (event) => press(event, button);
  return el(`button.${isExtra ? "quiet" : style}`, { ...properties, onclick }, wordsOf(button));
}

export function drawFilter(words, filter, key = `filter:${filter}`) {
  const onclick = () => emit({ type: "filter", filter });
  return el("button.filter", { type: "button", "data-key": key, onclick }, words);
}

/** For a chip in a sentence: Done and Start as icons, and the rest behind one more. */
export function drawChipButtons({ chip, buttons }) {
  const [icons, rest] = [[], []];
  for (const button of pressable(buttons)) {
    const [node, icon] = [drawButton(button, chip.title), ICONS[statusOf(button)]];
    (icon ? icons : rest).push(node);
    if (!icon) continue;
    Object.assign(node, { className: "icon", title: wordsOf(button), ariaLabel: wordsOf(button) });
    node.replaceChildren();
    node.dataset.icon = icon;
  }
  const others = el("span.others", { hidden: true }, rest);
  const onclick = ({ currentTarget }) => {
    others.hidden = !others.hidden;
    currentTarget.ariaExpanded = String(!others.hidden);
  };
  const names = { "aria-label": "More", "aria-description": chip.title, "aria-expanded": "false" };
  const more = { ...names, type: "button", title: "More", "data-icon": "⋯", onclick };
  if (rest.length) icons.push(el("button.icon", { ...more, "data-key": `more:${chip.uuid}` }));
  return [el("span.icons", {}, icons), others];
}

function press(event, button) {
  const status = statusOf(button);
  if (isSecondClick(event, Boolean(status))) return;
  if (status) {
    // Focus would pass to the task's chip, whose details would then open over the next rows.
    if (event.detail > 0) event.currentTarget.blur();
    const detail = { status, uuid: button.action.args[1] };
    event.currentTarget.dispatchEvent(new CustomEvent("statuspress", { bubbles: true, detail }));
  }
  busyWith(event.currentTarget, () => request({ type: "press", button: button.id }));
}

/** After a click that changes a task's status, another button may come under the pointer. */
export function isSecondClick(event, isChange) {
  const isSecond =
    event.detail > 0 &&
    lastChange !== null &&
    event.timeStamp - lastChange.timeStamp < DOUBLE_CLICK &&
    Math.hypot(event.clientX - lastChange.clientX, event.clientY - lastChange.clientY) < SAME_SPOT;
  if (isChange && !isSecond) lastChange = event;
  return isSecond;
}

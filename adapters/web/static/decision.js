// A preview: the changes that wait for the person, and their answer.

import { drawButton, drawButtons, pressable } from "./buttons.js";
import { el } from "./dom.js";

export const isDecision = ({ buttons }) => buttons.some(({ action }) => action.name === "confirm");

export function drawDecision({ spans: [title, ...runs], buttons }) {
  const toggles = pressable(buttons).filter(({ action }) => action.name === "leave_out");
  const changes = runs.flatMap(({ text, strike }) =>
    text.split(/\n(?=\d+\. )/).flatMap((line) => (line.trim() ? [{ line, strike }] : [])),
  );
  const rows = changes.map(({ line, strike }) => {
    const [, number, words] = line.match(/^(?:(\d+)\. |• )?(.*)/s);
    const at = toggles.findIndex(({ label }) => label.endsWith(` ${number}`));
    const toggle = at >= 0 && drawButton(toggles.splice(at, 1)[0]);
    if (toggle) toggle.dataset.key = `change:${number}`;
    const change = el(strike ? "s" : "span", { dir: "auto" }, words);
    return el("li", {}, number && el("span.number", {}, number), change, toggle);
  });
  const answers = buttons.filter(({ action }) => action.name !== "leave_out");
  return el(
    "div.decision",
    { role: "group", "aria-label": title.text },
    el("p", {}, el("strong", {}, title.text)),
    el("ol", {}, rows),
    drawButtons([...answers, ...toggles]),
  );
}

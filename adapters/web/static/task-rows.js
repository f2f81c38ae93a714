// The sidecar's groups and rows.

import { isSecondClick } from "./buttons.js";
import { busyWith, el } from "./dom.js";
import { drawBadge, stateOf } from "./reply.js";
import { act, emit } from "./server.js";
import { canFinish, isReadOnly, nextStep } from "./task-editor.js";
import { isSelected, isSelecting, select } from "./task-selection.js";

export function drawGroup({ name, total, can_fold: canFold, is_folded: isFolded, tasks }, toggle) {
  const label = isFolded ? `Show ${(total - tasks.length).toLocaleString()} more` : "Show fewer";
  const names = { "aria-label": `${label}: ${name}`, "data-key": `fold:${name}` };
  return el(
    "section",
    { "data-group": name },
    el(
      "div.group",
      {},
      el("h2", {}, `${name} `, el("span", {}, total.toLocaleString())),
      canFold && el("button.quiet", { ...names, onclick: () => toggle(name) }, label),
    ),
    el("ul", {}, tasks.map(drawTask)),
  );
}

function drawTask(chip) {
  const { uuid, title, state, detail } = chip;
  const control = (look, [label, status], isOffered = true) => {
    const onclick = (event) =>
      isOffered && !isSecondClick(event, true) && busyWith(row, () => act("status", [status, uuid]));
    const names = { "aria-label": `${label}: ${title}`, title: label, "data-key": look + uuid };
    return el(`button.${look}`, { ...names, "aria-disabled": !isOffered && "true", onclick }, label);
  };
  const name = el(
    "button.task-name",
    {
      "data-task": uuid,
      "data-key": `task:${uuid}`,
      "data-state": state,
      "aria-haspopup": "dialog",
      "aria-description": stateOf(chip),
    },
    el("bdi.title", {}, title),
    drawBadge(chip),
  );
  const box = { type: "checkbox", "aria-label": `Select: ${title}`, "data-key": `select:${uuid}` };
  const onclick = ({ target, shiftKey, ctrlKey, metaKey, detail: clicks }) => {
    if (target.closest(".tick, .step") || target.matches("label")) return;
    const selects = target.matches("input") || shiftKey || ctrlKey || metaKey || (clicks && isSelecting());
    if (selects && !isReadOnly) select(uuid, shiftKey);
    else emit({ type: "open_task", uuid });
  };
  const row = el(
    "li.task",
    { "data-state": state, "data-uuid": uuid, onclick },
    control("tick", ["Done", "done"], canFinish(chip) && !isReadOnly),
    el("div", {}, name, detail && el("small", {}, detail)),
    !isReadOnly && nextStep(chip) && control("quiet.step", nextStep(chip)),
    !isReadOnly && el("label", {}, el("input", { ...box, checked: isSelected(uuid) })),
  );
  return row;
}

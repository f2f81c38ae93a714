// One task, opened to be read, changed, finished or deleted.

import { openForm } from "./dialogs.js";
import { byId, el, isDialogOpen, valuesOf } from "./dom.js";
import { drawFields } from "./fields.js";
import { drawPart, stateOf } from "./reply.js";
import { read, report } from "./server.js";
import { changedIn, sendForm } from "./submitting.js";

export const isReadOnly = "readOnly" in byId("sidecar").dataset;

/** The label and the action of what a task in this state can do besides being finished. */
export function nextStep({ state }) {
  if (state === "series" || state === "gone") return null;
  if (state === "done" || state === "deleted") return ["Reopen", "reopen"];
  return state === "active" ? ["Stop", "stop"] : ["Start", "start"];
}

export const canFinish = ({ state }) => !["done", "deleted", "series", "gone"].includes(state);

let isOpening = false;

export async function openTask({ uuid }) {
  if (isOpening || isDialogOpen()) return;
  isOpening = true;
  try {
    show(...(await Promise.all([read("task_form", { uuid }), read("task", { uuid })])));
  } catch (fault) {
    report(fault);
  } finally {
    isOpening = false;
  }
}

function show({ title, fields, notes }, { parts: [{ chip }, ...details] }) {
  const state = el("p.state", { "data-state": chip.state }, [stateOf(chip), chip.detail].filter(Boolean).join(" · "));
  const statusButton = ([label, value], look = "") => el(`button${look}`, { value }, label);
  const step = nextStep(chip) && statusButton(nextStep(chip));
  const save = (...submitted) => carryOut(chip.uuid, ...submitted);
  if (isReadOnly || chip.state === "deleted") {
    const content = [state, details.map(drawPart)];
    return openForm(chip.title, content, isReadOnly ? [] : [step], save, "Close");
  }
  const content = [
    state,
    drawFields(fields),
    notes.length > 0 && el("ul.notes", { "aria-label": "Notes" }, notes.map((note) => el("li", { dir: "auto" }, note))),
    el("details", {}, el("summary", {}, "All details"), details.map(drawPart)),
  ];
  const remove = statusButton(["Delete", "delete"], ".danger");
  remove.formNoValidate = true;
  const buttons = [remove, step, canFinish(chip) && statusButton(["Done", "done"]), el("button.primary", {}, "Save")];
  const dialog = openForm(title, content, buttons, save);
  // The row that had the focus may have been drawn afresh meanwhile.
  dialog.addEventListener("close", () => {
    if (document.activeElement !== document.body) return;
    byId("task-list").querySelector(`[data-task="${chip.uuid}"]`)?.focus();
  });
}

/** Done and Start save what was changed first. */
function carryOut(uuid, form, opened, close, submitter) {
  const status = submitter?.value;
  const finish = () =>
    status ? sendForm(form, { type: "act", action: "status", args: [status, uuid] }, close) : close();
  if (status === "delete" || !changedIn(form, opened).length) return finish();
  const edit = { action: "edit_task", args: [uuid], values: valuesOf(form), opened_with: opened };
  return sendForm(form, { type: "act", ...edit }, finish);
}

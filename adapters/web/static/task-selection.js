// Selecting tasks in the sidecar, and changing them all by one request, which has one Undo.

import { ask, openForm } from "./dialogs.js";
import { busyWith, byId, el, valuesOf } from "./dom.js";
import { drawFields } from "./fields.js";
import { act, read, report, wasDone } from "./server.js";
import { changedIn, sendForm } from "./submitting.js";

const [list, bar] = ["task-list", "task-selection"].map(byId);
const selected = new Set();
let anchor = null;

const rows = () => [...list.querySelectorAll(".task")];
const shown = () => rows().map((row) => row.dataset.uuid);
const counted = (n) => `${n} ${n === 1 ? "task" : "tasks"}`;

export const isSelected = (uuid) => selected.has(uuid);
export const isSelecting = () => selected.size > 0;

export function startSelection() {
  const onClick = (id, work) => byId(id).addEventListener("click", () => busyWith(bar, work));
  onClick("select-all", () => selectAll(shown()));
  onClick("select-none", clearSelection);
  onClick("finish-selected", () => setStatus("done", [...selected]));
  onClick("delete-selected", remove);
  onClick("edit-selected", () => edit().catch(report));
}

/** Toggles one task, or adds all from the last one toggled to this one. */
export function select(uuid, isRange = false) {
  const ends = [anchor, uuid].map((each) => shown().indexOf(each));
  if (isRange && isSelecting() && ends[0] >= 0) {
    return selectAll(shown().slice(Math.min(...ends), Math.max(...ends) + 1));
  }
  anchor = uuid;
  if (!selected.delete(uuid)) selected.add(uuid);
  showSelection();
}

function selectAll(uuids) {
  for (const uuid of uuids) selected.add(uuid);
  showSelection();
}

export function clearSelection() {
  selected.clear();
  showSelection();
}

/** Only what is in view stays selected, so that nothing is changed unseen. */
export function showSelection() {
  const inView = new Set(shown());
  for (const uuid of selected) if (!inView.has(uuid)) selected.delete(uuid);
  for (const row of rows()) {
    const box = row.querySelector("input");
    if (box) box.checked = selected.has(row.dataset.uuid);
  }
  if (!isSelecting() && bar.contains(document.activeElement)) list.focus();
  bar.hidden = !isSelecting();
  byId("task-selected").textContent = `${selected.size} selected`;
}

async function setStatus(status, uuids) {
  if (wasDone(await act("set_statuses", [status, uuids.join()]))) clearSelection();
}

async function remove() {
  const uuids = [...selected];
  const warning = el("p.aside", {}, "One Undo brings them all back.");
  if (await ask(`Delete ${counted(uuids.length)}?`, warning, el("button.danger", {}, "Delete"))) {
    await setStatus("delete", uuids);
  }
}

async function edit() {
  const uuids = [...selected];
  const { priorities } = await read("task_names");
  const fields = drawFields([
    { name: "due", label: "Due", hint: "fri, 6 March, none" },
    { name: "project", label: "Project", hint: "a name, or none" },
    { name: "priority", label: "Priority", hint: "as it is", options: ["", "none", ...priorities] },
    { name: "tags", label: "Tags", hint: "add -remove" },
  ]);
  const content = [el("p.aside", {}, "A field left blank stays as each task has it."), fields];
  openForm(`Change ${counted(uuids.length)}`, content, [el("button.primary", {}, "Save")], (form, opened, close) => {
    if (!changedIn(form, opened).length) return close();
    const message = { type: "act", action: "edit_tasks", args: [uuids.join()], values: valuesOf(form) };
    return sendForm(form, message, () => {
      close();
      clearSelection();
    });
  });
}

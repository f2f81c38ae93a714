// The sidecar's single keys. They work anywhere on the page but in a text box or a dialog.

import { openForm } from "./dialogs.js";
import { byId, el, isDialogOpen } from "./dom.js";
import { isTyping } from "./roving.js";
import { clearSelection, isSelecting } from "./task-selection.js";

const list = byId("task-list");

const focusedRow = () => document.activeElement.closest("#task-list .task");
const press = (control) => focusedRow()?.querySelector(control)?.click();

const KEYS = new Map([
  ["j", ["Next task", () => moveBy(1)]],
  ["k", ["Previous task", () => moveBy(-1)]],
  ["x", ["Select the task", () => press("input")]],
  ["e", ["Finish the task", () => press(".tick")]],
  ["s", ["Start or stop it", () => press(".step")]],
  ["/", ["Search", search]],
  ["q", ["Add a task", () => byId("task-add").elements.text.focus()]],
  ["?", ["List these keys", listKeys]],
]);
const OTHER_KEYS = [
  ["Enter", "Open the task"],
  ["↑ ↓ ← →", "Move within the list"],
  ["Ctrl-Z", "Undo your last change"],
  ["Esc", "Clear the selection, or leave a text box"],
];

/** `reveal` brings the sidecar into view, and resolves once its rows are drawn. */
export function startKeys(reveal) {
  byId("task-keys").addEventListener("click", listKeys);
  addEventListener("keydown", async (event) => {
    const { key, target } = event;
    if (event.defaultPrevented || event.isComposing || isDialogOpen()) return;
    if (key === "Escape" && isTyping(event)) return target.value || target.blur();
    if (key === "Escape" && isSelecting()) {
      event.preventDefault();
      return clearSelection();
    }
    if (!KEYS.has(key) || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (event.repeat && !"jk".includes(key)) return;
    if ("jk/q".includes(key) && byId("sidecar").hidden) await reveal();
    KEYS.get(key)[1]();
  });
  byId("task-filter").addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    moveBy(1);
  });
}

function moveBy(step) {
  const rows = [...list.querySelectorAll(".task")];
  const at = rows.indexOf(focusedRow());
  rows[at < 0 ? 0 : at + step]?.querySelector(".task-name").focus();
}

function listKeys() {
  const all = [...[...KEYS].map(([key, [meaning]]) => [key, meaning]), ...OTHER_KEYS];
  const pair = ([key, meaning]) => [el("dt", {}, el("kbd", {}, key)), el("dd", {}, meaning)];
  openForm("Keyboard shortcuts", el("dl.keys", {}, all.map(pair)), [], null, "Close");
}

function search() {
  byId("task-filter").focus();
  byId("task-filter").select();
}

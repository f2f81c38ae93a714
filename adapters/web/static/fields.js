// A form's fields. A task's due date, project and tags get help with filling them in.

import { el, refill } from "./dom.js";
import { newId, read } from "./server.js";

const HELPERS = { due: datePicker, project: projectList, tags: tagList };

export function drawFields(fields) {
  let asked;
  // The fields work without suggestions, and saving reports a coach that cannot be reached.
  const names = () => (asked ??= read("task_names").catch(() => ({ projects: [], tags: [] })));
  return fields.map((field) => drawField(field, names));
}

function drawField({ name, label, value = "", hint, required, multiline, options = [] }, names) {
  const tag = options.length ? "select" : multiline ? "textarea" : "input";
  const choices = options.map((option) => el("option", { value: option }, option || hint));
  const properties = { id: newId(), name, required, dir: "auto", autocomplete: "off" };
  const control = el(tag, { ...properties, placeholder: tag !== "select" && hint }, choices);
  control.value = value;
  return el(
    "div.field",
    { "data-field": name },
    el("label", { for: control.id }, label),
    el("div.entry", {}, control, HELPERS[name]?.(control, names)),
  );
}

/** Picking a day keeps a time that was typed. */
function datePicker(typed) {
  const picker = el("input", { type: "date", "aria-label": "Pick a day", max: "9999-12-31" });
  const follow = () => (picker.value = /^\d{4}-\d\d-\d\d/.exec(typed.value)?.[0] ?? "");
  picker.addEventListener("input", () => {
    const time = /\b\d\d?(:\d\d)? ?[ap]m$|\b\d\d?:\d\d$/i.exec(typed.value.trim())?.[0] ?? "";
    if (picker.value) typed.value = `${picker.value} ${time}`.trim();
  });
  typed.addEventListener("input", follow);
  follow();
  return picker;
}

function suggestions(input, suggest) {
  const list = el("datalist", { id: newId() });
  const update = async () => refill(list, (await suggest()).map((value) => el("option", { value })));
  input.setAttribute("list", list.id);
  input.addEventListener("input", update);
  update();
  return list;
}

function projectList(input, names) {
  return suggestions(input, async () => (await names()).projects);
}

/** A suggestion replaces the whole value, so each one repeats the tags before it. */
function tagList(input, names) {
  return suggestions(input, async () => {
    const { tags } = await names();
    const before = input.value.replace(/[^\s,+-][^\s,]*$/, "");
    const taken = before.split(/[\s,]+/);
    return tags.filter((tag) => !taken.includes(tag)).map((tag) => before + tag);
  });
}
